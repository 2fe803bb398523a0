"""Real gateways and nginx in front of the scripted model."""

import json
import re
from urllib.parse import urlsplit

import pytest
import trustme
from gateways import (
    ANTHROPIC,
    BEDROCK,
    CHAT,
    INTERACTIONS,
    LITELLM,
    OLLAMA,
    PAGE,
    RELAY,
    RESPONSES,
    ROSETTA,
    ROUTER,
    Route,
    certify_all,
    page,
)
from kit import Run, free_port, listening
from mocks.httpd import serving
from mocks.model import Model

pytestmark = pytest.mark.real_gateways


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    return certify_all(tmp_path_factory.mktemp("gateways"))


def test_the_matrix_in_the_docs_is_current(runs):
    assert PAGE.read_text() == page(runs), "run tests/interop/gateways.py"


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


def test_litellms_lost_warm_up_is_found_and_is_in_the_raw_bytes(runs):
    run = runs[Route(LITELLM, RESPONSES, CHAT)]
    assert "stored/history-forgotten" in run.rules("socket-warm-up")
    case = run.cases["socket-warm-up"]
    assert ("Note 1 begins" in json.dumps(case["calls"][0]["request"]), "Note 1" in sent_up(case)) == (True, False)


def test_the_call_that_litellms_interactions_drop_is_found_and_is_not_in_the_raw_bytes(runs):
    run = runs[Route(LITELLM, INTERACTIONS, CHAT)]
    assert "gateway/tool-calls-changed" in run.rules("tool-call")
    case = run.cases["tool-call"]
    assert ("get_weather" in case["upstream"][0]["response"], "get_weather" in case["stream"]) == (True, False)
    assert '"status":"completed"' in case["stream"]
    assert "gateway/failure-hidden" in run.rules("upstream-cut")


def test_a_socket_that_never_answers_fails_one_probe(runs):
    run = runs[Route(LITELLM, RESPONSES, RESPONSES)]
    assert {name for name in run.having("fail") if name.startswith("socket-")} == {"socket-turns"}
    assert "closed with 1011" in run.findings("socket-turns")[0]["message"]


def test_the_routers_faults_are_found_and_are_in_the_raw_bytes(runs):
    run = runs[Route(ROUTER, ANTHROPIC, CHAT)]

    def request_in(probe, rule):
        assert f"gateway/{rule}" in run.rules(probe)
        return run.cases[probe]["upstream"][-1]["request"]

    assert request_in("request-tool-choice-required", "tool-choice-invalid")["tool_choice"] == "any"
    assert "THE END" not in str(request_in("request-stop", "stop-sequences-lost"))
    assert "top_p" not in request_in("request-top-p", "sampling-lost")
    assert "error" not in str(request_in("next-turn-failed-tool", "tool-failure-unmarked"))
    assert "gateway/retry-after-lost" in run.rules("retry-after")


def events(case):
    return [json.loads(line[6:]) for line in case["stream"].splitlines() if line.startswith("data: {")]


def of_type(case, name):
    return [event for event in events(case) if event.get("type") == name]


def sent_up(case):
    return json.dumps(case["upstream"][-1]["request"])


def lacks(*words):
    """The upstream's request has none of these."""
    return lambda case: not any(word in sent_up(case) for word in words)


def ends_unreported(case):
    has_reason = any(choice["finish_reason"] for event in events(case) for choice in event["choices"])
    return not has_reason and "error" not in case["stream"] and case["stream"].endswith("data: [DONE]\n\n")


def has_other_input_tokens(case):
    """The input tokens that the client is told of, with the cached ones, are not the 31 or 2,100 of the model."""
    told = re.findall(r'"(?:prompt|input)_tokens": (\d+)', case["stream"])[-1]
    # Only Anthropic counts the cached ones apart.
    cached = re.findall(r'"cache_read_input_tokens": (\d+)', case["stream"])[-1:] or [0]
    return int(told) + int(cached[0]) not in (31, 2100)


def shares_an_index(case):
    streams = [{"stream": call["response"]} for call in case["calls"]]
    indexes = [[event["index"] for event in of_type(stream, "content_block_start")] for stream in streams]
    return any(len(set(each)) < len(each) for each in indexes)


def lacks_a_call(case):
    made = re.findall(r'"id":"(call_\w+)"', "".join(call["response"] for call in case["upstream"]))
    return any(f'"id": "{call_id}"' not in sent_up(case) for call_id in made)


def lacks_a_keyword(case):
    asked = json.dumps(case["calls"][-1]["request"])
    return any(sent_up(case).count(word) < asked.count(word) for word in ('"title"', '"exclusiveMinimum"'))


def answers_a_continuation(case):
    return "previous_response_id" in case["calls"][-1]["request"] and bool(of_type(case, "response.completed"))


def deltas_lack_their_part(case):
    pairs = [("output_text", "content_part"), ("reasoning_summary_text", "reasoning_summary_part")]
    return any(
        of_type(case, f"response.{text}.delta") and not of_type(case, f"response.{part}.added") for text, part in pairs
    )


# For each error that the kit finds in llm-rosetta and codex-relay, what shows it in the bytes of either side.
RAW_EVIDENCE = {
    "anthropic/block-started-twice": shares_an_index,
    "anthropic/truncated": lambda case: not of_type(case, "message_stop") and not of_type(case, "error"),
    "gateway/context-overflow-hidden": lambda case: (
        of_type(case, "response.failed")[0]["response"]["error"]["code"] != "context_length_exceeded"
    ),
    "gateway/failure-hidden": ends_unreported,
    "gateway/finish-changed": lambda case: (
        '"finish_reason":"length"' in case["upstream"][0]["response"] and "incomplete" not in case["stream"]
    ),
    "gateway/output-format-lost": lacks("format", "schema"),
    "gateway/parallel-switch-lost": lacks("parallel_tool_calls"),
    "gateway/past-call-changed": lacks_a_call,
    "gateway/signature-missing": lambda case: "EoSC" in case["upstream"][0]["response"] and "EoSC" not in sent_up(case),
    "gateway/system-prompt-changed": lacks("You forecast"),
    "gateway/tool-calls-changed": shares_an_index,
    "gateway/tool-choice-changed": lacks("tool_choice"),
    "gateway/tool-schema-changed": lacks_a_keyword,
    "gateway/tools-changed": lacks('"tool_search"'),
    "gateway/usage-changed": has_other_input_tokens,
    "openai-chat/finish-reason-missing": ends_unreported,
    "openai-responses/block-not-started": deltas_lack_their_part,
    "openai-responses/identity-changes": lambda case: (
        of_type(case, "response.created")[0]["response"]["id"] != of_type(case, "response.failed")[0]["response"]["id"]
    ),
    "openai-responses/member-missing": lambda case: (
        "content_index" not in of_type(case, "response.output_text.delta")[0]
    ),
    "openai-responses/truncated": lambda case: (
        not re.search(r"response\.(completed|failed|incomplete)", case["stream"])
    ),
    "stored/history-forgotten": lambda case: answers_a_continuation(case) and "Answer 1" not in sent_up(case),
    "stored/store-ignored": lambda case: not case["calls"][0]["request"]["store"] and "Answer 1" in sent_up(case),
    "stored/unknown-id-accepted": answers_a_continuation,
}


def test_each_error_of_the_two_translators_is_in_the_raw_bytes(runs):
    seen = set()
    for route, run in runs.items():
        for case in run.cases.values() if route.gateway in (ROSETTA, RELAY) else []:
            # llm-rosetta repeats Codex's tools in its first event, and that is all that a report then keeps.
            if case["id"].startswith("agent-") and (route.gateway, route.front) == (ROSETTA, RESPONSES):
                continue
            for rule in run.rules(case["id"], "error"):
                assert RAW_EVIDENCE[rule](case), (route, case["id"], rule)
                seen.add(rule)
    assert seen == set(RAW_EVIDENCE)


def test_the_relays_faulty_envelope_fails_one_probe(runs):
    run = runs[Route(RELAY, RESPONSES, CHAT)]
    assert {name for name in run.cases if "openai-responses/member-missing" in run.rules(name)} == {"text"}
    assert {"key-leak", "next-turn", "framing-crlf"} <= run.having("pass"), run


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
    assert (run.status, len(run.having("pass"))) == (0, 23), run
    assert unaided.status != 0
    assert '"POST /v1/chat/completions HTTP/2.0" 200' in (tmp_path / "access.log").read_text()
