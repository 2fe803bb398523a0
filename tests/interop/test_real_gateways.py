"""Real gateways and nginx in front of the scripted model."""

import json
from urllib.parse import urlsplit

import pytest
import trustme
from gateways import ANTHROPIC, BEDROCK, CHAT, LITELLM, OLLAMA, PAGE, README, ROUTER, Route, certify_all, page, readme
from kit import Run, free_port, listening
from mocks.httpd import serving
from mocks.model import Model

pytestmark = pytest.mark.real_gateways


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    return certify_all(tmp_path_factory.mktemp("gateways"))


def test_the_matrix_in_the_docs_is_current(runs):
    assert (PAGE.read_text(), README.read_text()) == (page(runs), readme(runs)), "run tests/interop/gateways.py"


def test_each_route_reaches_the_upstream_that_it_names(runs):
    for route, run in runs.items():
        assert {call["dialect"] for call in run.cases["text"]["upstream"]} == {route.behind}


@pytest.mark.parametrize(
    ("behind", "ending"), [(CHAT, '"finish_reason":"stop"'), (OLLAMA, '"done":true'), (BEDROCK, "messageStop")]
)
def test_litellms_invented_stop_is_found(runs, behind, ending):
    run = runs[Route(LITELLM, CHAT, behind)]
    assert "gateway/failure-hidden" in run.rules("upstream-cut")
    cut = run.cases["upstream-cut"]
    assert '"finish_reason":"stop"' in cut["stream"]
    assert ending not in cut["upstream"][0]["response"]


@pytest.mark.parametrize(("probe", "lost"), [("unicode", "\x85"), ("protocol-like-text", "event: error")])
def test_the_text_that_litellm_loses_behind_ollama_is_not_in_the_raw_bytes(runs, probe, lost):
    run = runs[Route(LITELLM, CHAT, OLLAMA)]
    assert "gateway/text-changed" in run.rules(probe)
    case = run.cases[probe]
    assert lost in case["upstream"][0]["response"]
    assert (lost in case["stream"], json.dumps(lost)[1:-1] in case["stream"]) == (False, False)


def test_the_routers_faults_are_found_and_are_in_the_raw_bytes(runs):
    run = runs[Route(ROUTER, ANTHROPIC, CHAT)]

    def sent_up(probe, rule):
        assert f"gateway/{rule}" in run.rules(probe)
        return run.cases[probe]["upstream"][-1]["request"]

    assert sent_up("request-tool-choice-required", "tool-choice-invalid")["tool_choice"] == "any"
    assert "THE END" not in str(sent_up("request-stop", "stop-sequences-lost"))
    assert "top_p" not in sent_up("request-top-p", "sampling-lost")
    assert "error" not in str(sent_up("next-turn-failed-tool", "tool-failure-unmarked"))
    assert "gateway/retry-after-lost" in run.rules("retry-after")


def nginx(folder, port, listen, settings):
    temporary = "".join(f"{kind}_temp_path {folder};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/pid; events {{}}"
        f"http {{ access_log {folder}/access.log; {temporary}"
        f"server {{ listen 127.0.0.1:{port} {listen}; {settings} }} }}"
    )
    return listening(port, "nginx", "-e", folder / "error.log", "-c", folder / "nginx.conf")


@pytest.mark.parametrize(
    ("setting", "failing"), [("", {"buffering", "buffering-gzip"}), ("proxy_buffering off;", set())]
)
def test_nginx_buffers_unless_told_not_to(tmp_path, setting, failing):
    upstream = free_port()
    with nginx(tmp_path, free_port(), "", f"location / {{ proxy_pass http://127.0.0.1:{upstream}; {setting} }}") as url:
        run = Run("server", url, "--upstream", upstream)
    assert run.having("fail") == failing, run
    assert run.rules(severity="error") == ({"gateway/buffered"} if failing else set())


@pytest.mark.parametrize("tls", [True, False])
def test_http2_with_a_private_authority_or_without_tls(tmp_path, tls):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "server.pem")
    keys = f"ssl_certificate {tmp_path}/server.pem; ssl_certificate_key {tmp_path}/server.pem;"
    with serving(Model) as model:
        settings = f"{keys} location / {{ proxy_pass {model}; proxy_http_version 1.1; }}"
        with nginx(tmp_path, free_port(), "ssl http2" if tls else "http2", settings) as url:
            url = f"https://{urlsplit(url).netloc}" if tls else url
            unaided = Run("server", url, "-m", "m")
            run = Run("server", url, *(["--ca-cert", tmp_path / "ca.pem"] if tls else ["--http2"]))
    assert (run.status, len(run.having("pass"))) == (0, 16), run
    assert unaided.status != 0
    assert '"POST /v1/chat/completions HTTP/2.0" 200' in (tmp_path / "access.log").read_text()
