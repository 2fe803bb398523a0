"""The `ollama` client, through `chat(stream=True)`."""

import importlib.metadata
import json
import ssl
import sys
from typing import Any

import ollama

# A client would load the authorities anew for each case.
TLS = ssl.create_default_context()


def read(url: str, turn: dict[str, Any], leave_early: bool) -> None:
    with ollama.Client(host=url, verify=TLS) as client:
        for part in client.chat(model="demo", messages=[{"role": "user", "content": "Hello"}], stream=True):
            turn["text"] += part.message.content or ""
            turn["reasoning"] += part.message.thinking or ""
            # The client's type for a call has no id.
            for call in part.message.tool_calls or []:
                turn["tool_calls"].append({"name": call.function.name, "input": call.function.arguments})
            if part.done:
                turn["finish_raw"] = part.done_reason
                turn["usage"] = {"input_tokens": part.prompt_eval_count or 0, "output_tokens": part.eval_count or 0}
            if leave_early and turn["text"]:
                return


hello = {"protocol": 1, "name": "ollama-python", "version": importlib.metadata.version("ollama"), "input": "url"}
reports = ["text", "reasoning", "tool_calls", "finish", "usage", "error"]
print(json.dumps({**hello, "dialects": ["ollama"], "reports": reports, "leaves_early": True}), flush=True)
for request in map(json.loads, sys.stdin):
    turn: dict[str, Any] = {"outcome": "complete", "text": "", "reasoning": "", "tool_calls": []}
    try:
        read(request["url"], turn, "leave_early" in request)
    except ollama.ResponseError:
        turn.update(outcome="error", error={})
    except Exception as error:
        print(repr(error), file=sys.stderr)
        turn["outcome"] = "broken"
    print(json.dumps({"id": request["id"], "transcript": turn}), flush=True)
