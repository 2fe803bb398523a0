"""Real LiteLLM and nginx in front of the scripted model. LITELLM names the first one's command."""

import json
import os
import secrets
import subprocess
from urllib.parse import urlsplit

import pytest
import trustme
from kit import Run, free_port, listening
from mocks.httpd import serving
from mocks.model import Model

pytestmark = pytest.mark.real_gateways


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_litellm_is_certified_and_its_invented_stop_found(tmp_path, provider):
    port, upstream = free_port(), free_port()
    base = f"http://127.0.0.1:{upstream}" + "/v1" * (provider == "openai")
    model = {"model": f"{provider}/demo-model", "api_base": base, "api_key": "upstream-key-0123456789"}
    (tmp_path / "config.yaml").write_text(json.dumps({"model_list": [{"model_name": "demo", "litellm_params": model}]}))
    command = [
        os.environ.get("LITELLM", "litellm"),
        "--config",
        tmp_path / "config.yaml",
        "--host",
        "127.0.0.1",
        "--port",
        port,
    ]
    key = f"sk-{secrets.token_hex(32)}"
    env = {**os.environ, "LITELLM_LOCAL_MODEL_COST_MAP": "True", "LITELLM_MASTER_KEY": key}
    with listening(port, *command, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as url:
        run = Run("server", url, "-m", "demo", "--upstream", upstream, "-H", f"Authorization: Bearer {key}")
    assert {"text", "tool-call", "parallel-tool-calls", "usage", "buffering", "upstream-500"} <= run.having(
        "pass", "warn"
    ), run
    assert "gateway/failure-hidden" in run.rules("upstream-cut")
    cut = run.cases["upstream-cut"]["stream"]
    assert '"finish_reason":"stop"' in cut
    assert "[DONE]" in cut
    assert "until it was cut" not in cut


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
    assert (run.status, len(run.having("pass"))) == (0, 15), run
    assert unaided.status != 0
    assert '"POST /v1/chat/completions HTTP/2.0" 200' in (tmp_path / "access.log").read_text()
