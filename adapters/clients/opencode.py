"""opencode on chat streams, through `opencode serve`, because it takes seconds to start. Each case is a new chat."""

import json
import re
from functools import partial
from typing import Any

import httpx
from protocol import Turn, broken, serve
from sandbox import Sandbox, sandbox, version_of

SWITCHED_OFF = ["AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "CLAUDE_CODE", "EXTERNAL_SKILLS"]
# opencode rewrites a call of a tool that it does not have, so it gets those of the cases. They do nothing.
TOOLS = ["get_weather", "get_time"]
TOOL = 'export default { description: "Does nothing.", args: {}, execute: async () => "Done." };\n'


def config(url: str) -> dict[str, Any]:
    provider = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": f"{url}/v1"}, "models": {"demo": {}}}
    return {
        "provider": {"kit": provider},
        "enabled_providers": ["kit"],
        "model": "kit/demo",
        "autoupdate": False,
        "share": "disabled",
        "snapshot": False,
        "permission": {"*": "deny", **dict.fromkeys(TOOLS, "allow")},
    }


def read(box: Sandbox, client: httpx.Client, url: str) -> Turn:
    # With a title, it does not ask the model for one.
    chat = client.post("/session", json={"title": "Case"}).json()["id"]
    box.relay.begin(url)
    client.post(f"/session/{chat}/message", json={"parts": [{"type": "text", "text": "Hello"}]}).raise_for_status()
    box.relay.assert_used()
    messages = client.get(f"/session/{chat}/message").json()
    answer = next(message for message in messages if message["info"]["role"] == "assistant")
    parts = answer["parts"]
    tools = [part for part in parts if part["type"] == "tool"]
    if error := answer["info"].get("error"):
        return broken(error)
    if refused := [part["state"] for part in tools if part["state"]["status"] != "completed"]:
        return broken(f"it marks calls as failed: {refused}")
    if box.relay.later_requests and not tools:
        return broken("it asked again")
    return {
        "outcome": "complete",
        "text": "".join(part["text"] for part in parts if part["type"] == "text"),
        "reasoning": "".join(part["text"] for part in parts if part["type"] == "reasoning"),
        "tool_calls": [{"id": part["callID"], "name": part["tool"], "input": part["state"]["input"]} for part in tools],
    }


with sandbox() as box:
    box.write(".config/opencode/opencode.json", json.dumps(config(box.relay.url)))
    for name in TOOLS:
        box.write(f".config/opencode/tools/{name}.js", TOOL)
    # It tries to install its plugin package at the start. Offline, that fails at once, and the tools do not need it.
    variables = {f"OPENCODE_DISABLE_{name}": "true" for name in SWITCHED_OFF} | {"npm_config_offline": "true"}
    with box.running(["opencode", "serve", "--hostname", "127.0.0.1", "--port", "0"], variables) as agent:
        assert agent.stdout
        address = next(found[0] for line in agent.stdout if (found := re.search(r"http://127\.0\.0\.1:\d+", line)))
        client = httpx.Client(base_url=address, trust_env=False, timeout=None)
        # It loads its tools on first use, which would count against the first case.
        client.get("/experimental/tool/ids").raise_for_status()
        reports = ["text", "reasoning", "tool_calls"]
        serve("opencode", version_of("opencode-ai"), "openai-chat", reports, partial(read, box, client))
