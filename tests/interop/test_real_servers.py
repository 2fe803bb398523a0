"""Real Ollama and llama-server, as `../shared/tools/real-servers start` runs them.

Each finding is confirmed in the saved raw stream, with no help from the kit.
"""

import json
import urllib.request

import pytest
from kit import Run

pytestmark = pytest.mark.real_servers
SERVERS = {
    "ollama": ["http://127.0.0.1:18434/v1"],
    "llama-server": ["http://127.0.0.1:18080/v1", "-H", "Authorization: Bearer local-key"],
}
FORGETTING = {"stored/history-forgotten", "stored/unknown-id-accepted"}


def certify(server, dialect, folder):
    run = Run(
        "server",
        *SERVERS[server],
        "-m",
        "smol",
        "-d",
        dialect,
        "--exclude",
        "agent-*",
        "--save",
        folder,
        "--timeout",
        "2m",
        "--limit",
        "total=3m",
    )
    assert len(run.having("pass", "warn", "fail")) >= 8, run
    return run


def raw(path):
    return [json.loads(line[6:]) for line in path.read_text().splitlines() if line.startswith("data: {")]


@pytest.mark.parametrize("dialect", ["openai-chat", "anthropic"])
@pytest.mark.parametrize("server", SERVERS)
def test_chat_and_anthropic_have_only_the_known_error(tmp_path, server, dialect):
    run = certify(server, dialect, tmp_path)
    # Ollama ignores `max_completion_tokens`, which shows unless its model happens to stop near the limit of 16.
    runs_on = (server, dialect) == ("ollama", "openai-chat") and (
        raw(tmp_path / "token-limit-renamed.sse")[-1]["usage"]["completion_tokens"] > 24
    )
    assert (run.status, run.having("fail")) == ((1, {"token-limit-renamed"}) if runs_on else (0, set())), run
    assert Run("check", tmp_path).status == 0
    if dialect == "openai-chat":
        roles = sum("role" in event["choices"][0]["delta"] for event in raw(tmp_path / "text.sse"))
        assert ("openai-chat/role-repeated" in run.rules("text")) == (roles > 1)
        assert "http/cache-control-missing" in run.rules("headers")
        assert ("openai-chat/error-code-not-string" in run.rules()) == (server == "llama-server")


def test_ollamas_own_api_has_no_finding(tmp_path):
    words = ["-m", "smol", "-d", "ollama", "--save", tmp_path, "--timeout", "2m", "--limit", "total=3m"]
    run = Run("server", SERVERS["ollama"][0].removesuffix("/v1"), *words)
    assert (run.findings(), len(run.having("pass")) >= 8) == ([], True), run
    lines = [json.loads(line) for line in (tmp_path / "token-limit.ndjson").read_bytes().splitlines()]
    turn = run.cases["token-limit"]["transcript"]
    assert turn["text"] == "".join(line["message"]["content"] for line in lines)
    assert (turn["finish"], lines[-1]["done_reason"]) == ("length", "length")
    assert turn["usage"] == {"input_tokens": lines[-1]["prompt_eval_count"], "output_tokens": lines[-1]["eval_count"]}


@pytest.mark.parametrize("server", SERVERS)
def test_the_responses_faults_are_found(tmp_path, server):
    run = certify(server, "openai-responses", tmp_path)
    own = {"llama-server": {"openai-responses/member-missing"}, "ollama": FORGETTING}
    assert run.rules(severity="error") == {"live/length-unreported", *own[server]}, run
    last = raw(tmp_path / "token-limit.sse")[-1]
    assert (last["type"], last["response"]["usage"]["output_tokens"]) == ("response.completed", 16)

    events, said = raw(tmp_path / "text.sse"), " ".join(finding["message"] for finding in run.findings("text"))
    delta = next(event for event in events if event["type"] == "response.output_text.delta")
    for member in ("output_index", "content_index", "sequence_number"):
        assert (f"`{member}` is missing" in said) == (member not in delta)
    assert ("`response.output` is missing" in said) == ("output" not in events[0]["response"])


def test_ollama_really_answers_after_an_invented_id():
    body = {"model": "smol", "input": "Hello", "previous_response_id": "resp_invented", "max_output_tokens": 4}
    with urllib.request.urlopen(f"{SERVERS['ollama'][0]}/responses", json.dumps(body).encode()) as response:
        assert json.load(response)["output"]


@pytest.mark.parametrize(
    ("server", "client", "answer", "said"),
    [
        ("ollama", "codex", "no", "does not support tools"),
        ("ollama", "claude-code", "no", "does not support tools"),
        ("llama-server", "codex", "no", "context size"),
        ("llama-server", "claude-code", "unknown", "the model made no call"),
    ],
)
def test_each_agent_gets_an_answer(server, client, answer, said):
    # Each request of Claude Code's takes llama-server most of a minute.
    cases = ["--case", "agent-conversation"] * (answer == "unknown")
    run = Run("server", *SERVERS[server], "-m", "smol", "--for", client, *cases, "--timeout=2m", "--limit=total=3m")
    assert (run.report["clients"][0]["answer"], said in run.stdout) == (answer, True), run
