"""`infer` on what real backends send: the draft, with a `[request]` added, certifies the backend."""

import json
import subprocess
from contextlib import suppress
from typing import NamedTuple

import httpx
import pytest
from kit import KIT, Run, listening
from real_backends import WEATHER_TOOL, backend

pytestmark = pytest.mark.real_gateways


class Endpoint(NamedTuple):
    backend: str
    path: str
    body: dict
    has_tool: bool = True
    form: bool = False
    headers: dict | None = None


ADK_MESSAGE = {"role": "user", "parts": [{"text": "{{prompt}}"}]}
A2A_MESSAGE = {"messageId": "{{id}}", "role": "ROLE_USER", "parts": [{"text": "{{prompt}}"}]}
ENDPOINTS = {
    "langserve": Endpoint("langserve", "/stream", {"input": "{{prompt}}"}, has_tool=False),
    "agno": Endpoint("agno", "/agents/helper/runs", {"message": "{{prompt}}", "stream": "true"}, form=True),
    "ai-sdk-4": Endpoint("ai-sdk-4", "/api/chat", {"messages": [{"role": "user", "content": "{{prompt}}"}]}),
    "adk": Endpoint(
        "adk",
        "/api/run_sse",
        {"appName": "helper", "userId": "u", "sessionId": "{{id}}", "streaming": True, "newMessage": ADK_MESSAGE},
    ),
    "a2a": Endpoint(
        "adk",
        "/",
        {"jsonrpc": "2.0", "id": "{{id}}", "method": "SendStreamingMessage", "params": {"message": A2A_MESSAGE}},
        has_tool=False,
        headers={"A2A-Version": "1.0"},
    ),
}
ANSWER = {"parts": [{"text": ["It is ", "cold in ", "Oslo today."]}]}
CALL = {"parts": [{"tool_calls": [{"id": "call_1", "name": "get_weather", "input": {"city": "Oslo"}}]}]}
FAILURE = {"end": {"error": {"class": "auth", "status": 401}}}


def capture(endpoint, running, scenarios, file):
    """Saves what the backend sends while its model follows `scenarios`, with no help from a dialect."""
    script = file.with_suffix(".json")
    script.write_text(json.dumps({"responses": [{"scenario": scenario} for scenario in scenarios]}))
    body = json.loads(json.dumps(endpoint.body).replace("{{prompt}}", "How is Oslo?").replace("{{id}}", file.stem))
    with listening(running.upstream, KIT, "serve", "--listen", running.upstream, "--scenario", script):
        sent = {"data" if endpoint.form else "json": body, "headers": endpoint.headers, "timeout": 60}
        # LangServe drops the connection after its error event.
        with (
            httpx.stream("POST", running.url + endpoint.path, **sent) as response,
            file.open("wb") as saved,
            suppress(httpx.RemoteProtocolError),
        ):
            saved.writelines(response.iter_bytes())
    return file


def request_table(endpoint):
    headers = "".join(f'headers.{name} = "{value}"\n' for name, value in (endpoint.headers or {}).items())
    return f"\n[request]\nbody = '{json.dumps(endpoint.body)}'\nform = {json.dumps(endpoint.form)}\n{headers}"


@pytest.mark.parametrize("name", ENDPOINTS)
def test_a_draft_needs_only_a_request(name, tmp_path):
    endpoint, draft, config = ENDPOINTS[name], tmp_path / "draft.toml", tmp_path / "config.toml"
    turns = {"text": [ANSWER], "failure": [FAILURE]} | ({"tool": [CALL, ANSWER]} if endpoint.has_tool else {})
    probes = {"text", "unicode", "protocol-like-text", "upstream-500"} | ({"tool-call"} if endpoint.has_tool else set())
    config.write_text(WEATHER_TOOL if endpoint.has_tool else "")
    with backend(endpoint.backend) as running:
        files = {turn: capture(endpoint, running, turns[turn], tmp_path / f"{turn}.txt") for turn in turns}
        draft.write_text(subprocess.check_output([KIT, "infer", *files.values()], text=True) + request_table(endpoint))
        options = ["-d", draft, "--upstream", running.upstream, "--config", config]
        run = Run("server", running.url + endpoint.path, *options, *(f"--case={probe}" for probe in probes))
    assert run.having("pass") == probes, run

    for turn, file in files.items():
        (case,) = Run("check", file, "-d", draft).cases.values()
        read = case["transcript"]
        expected = ("error", "") if turn == "failure" else ("complete", "It is cold in Oslo today.")
        assert (case["findings"], (read["outcome"], read["text"])) == ([], expected), turn
        assert [call["input"] for call in read["tool_calls"]] == ([{"city": "Oslo"}] if turn == "tool" else [])
    assert Run("reader", "-d", draft, "--", KIT, "adapter", "-d", draft).status == 0
