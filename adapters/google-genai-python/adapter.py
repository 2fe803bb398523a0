"""The `google-genai` SDK, through `generate_content_stream()`."""

import base64
import json
import sys
from typing import Any

from google import genai
from google.genai import errors, types

client = genai.Client(api_key="none", vertexai=False, http_options=types.HttpOptions(base_url="http://127.0.0.1"))


def read(url: str, turn: dict[str, Any]) -> None:
    config = types.GenerateContentConfig(http_options=types.HttpOptions(base_url=url))
    for chunk in client.models.generate_content_stream(model="demo", contents="Hello", config=config):
        if chunk.prompt_feedback:
            turn["finish_raw"] = chunk.prompt_feedback.block_reason
        for candidate in (candidate for candidate in chunk.candidates or [] if not candidate.index):
            turn["finish_raw"] = candidate.finish_reason or turn.get("finish_raw")
            for part in (candidate.content and candidate.content.parts) or []:
                turn["reasoning" if part.thought else "text"] += part.text or ""
                if part.thought_signature:
                    turn["signatures"].append(base64.b64encode(part.thought_signature).decode())
                if call := part.function_call:
                    turn["tool_calls"].append({"id": call.id, "name": call.name, "input": call.args or {}})


hello = {"protocol": 1, "name": "google-genai-python", "version": genai.__version__, "input": "url"}
reports = ["text", "reasoning", "tool_calls", "signatures", "finish", "error"]
print(json.dumps({**hello, "dialects": ["gemini"], "reports": reports}), flush=True)
for request in map(json.loads, sys.stdin):
    turn: dict[str, Any] = {"outcome": "complete", "text": "", "reasoning": "", "tool_calls": [], "signatures": []}
    try:
        read(request["url"], turn)
    except errors.APIError as error:
        turn.update(outcome="error", error={"code": error.status})
    except Exception as error:
        print(repr(error), file=sys.stderr)
        turn["outcome"] = "broken"
    print(json.dumps({"id": request["id"], "transcript": turn}), flush=True)
