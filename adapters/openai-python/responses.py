"""The `openai` SDK on Responses streams, through `responses.stream()`."""

import json
import sys
from typing import Any

import openai


def read(client: openai.OpenAI, turn: dict[str, Any]) -> None:
    final = None
    with client.responses.stream(model="demo", input="Hello") as events:
        for event in events:
            if event.type == "response.output_text.delta":
                turn["text"] += event.delta
            elif event.type == "error":
                turn.update(outcome="error", error={"code": event.code})
                return
            elif event.type == "response.incomplete" or event.type == "response.failed":
                final = event.response
        final = final or events.get_final_response()
    if final.error or final.status == "failed":
        turn.update(outcome="error", error={"code": final.error and final.error.code})
    for item in final.output:
        if item.type == "function_call":
            turn["tool_calls"].append({"id": item.call_id, "name": item.name, "arguments": item.arguments})
        elif item.type == "custom_tool_call":
            turn["tool_calls"].append({"id": item.call_id, "name": item.name, "input": item.input})
        elif item.type == "tool_search_call" and item.execution == "client":
            turn["tool_calls"].append({"id": item.call_id, "name": "tool_search", "input": item.arguments})
    reasoning = (item for item in final.output if item.type == "reasoning")
    turn["signatures"] = [item.encrypted_content for item in reasoning if item.encrypted_content]
    turn["usage"] = final.usage and final.usage.model_dump(include={"input_tokens", "output_tokens"})


hello = {"protocol": 1, "name": "openai-python responses", "version": openai.__version__, "input": "url"}
reports = ["text", "tool_calls", "signatures", "usage", "error"]
print(json.dumps({**hello, "dialects": ["openai-responses"], "reports": reports}), flush=True)
base = openai.OpenAI(base_url="http://127.0.0.1", api_key="none", max_retries=0)
for request in map(json.loads, sys.stdin):
    turn: dict[str, Any] = {"outcome": "complete", "text": "", "tool_calls": []}
    try:
        read(base.copy(base_url=request["url"]), turn)
    except openai.APIError as error:
        turn.update(outcome="error", error={"code": error.code, "status": getattr(error, "status_code", None)})
    except Exception as error:
        print(repr(error), file=sys.stderr)
        turn["outcome"] = "broken"
    print(json.dumps({"id": request["id"], "transcript": turn}), flush=True)
