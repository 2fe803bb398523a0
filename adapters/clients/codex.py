"""Codex CLI on Responses streams, through `codex exec --json`."""

import json
from functools import partial

from protocol import Turn, broken, serve
from sandbox import Sandbox, sandbox, version_of

CONFIG = """
model = "demo"
model_provider = "kit"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features.plugins = false
features.shell_snapshot = false
otel.metrics_exporter = "none"

[model_providers.kit]
name = "kit"
base_url = "{url}/v1"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
"""
COMMAND = ["codex", "exec", "--json", "--skip-git-repo-check", "--ephemeral", "--sandbox", "read-only", "Hello"]


def read(box: Sandbox, url: str) -> Turn:
    box.relay.begin(url)
    with box.running(COMMAND, {"CODEX_HOME": str(box.home / ".codex")}) as agent:
        events = [json.loads(line) for line in agent.communicate()[0].split("\n") if line]
    box.relay.assert_used()
    items = [event["item"] for event in events if event["type"] == "item.completed"]
    # Codex prints no call of a tool that it does not have, but its next request repeats them.
    sent_back = [item for request in box.relay.later_requests[:1] for item in request["input"]]
    calls = [
        {"id": item["call_id"], "name": item["name"], "arguments": item["arguments"]}
        if item["type"] == "function_call"
        else {"id": item["call_id"], "name": item["name"], "input": item["input"]}
        for item in sent_back
        if item.get("type") in ("function_call", "custom_tool_call")
    ]
    if not calls and events[-1]["type"] != "turn.completed":
        return broken(events[-1])
    text = "".join(item["text"] for item in items if item["type"] == "agent_message")
    return {"outcome": "complete", "text": text, "tool_calls": calls}


with sandbox() as box:
    box.write(".codex/config.toml", CONFIG.format(url=box.relay.url))
    serve("codex-cli", version_of("@openai/codex"), "openai-responses", ["text", "tool_calls"], partial(read, box))
