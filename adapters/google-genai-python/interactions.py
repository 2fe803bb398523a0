"""The `google-genai` SDK, through `interactions.create()`. It hands on each event, and the caller joins the steps."""

import json
import sys
from typing import Any

from google import genai
from google.genai import types

Turn = dict[str, Any]


def text_of(*contents: Any) -> str:
    return "".join(content.text for content in contents if content and content.type == "text")


def start_step(turn: Turn, calls: dict[int, Turn], index: int, step: Any) -> None:
    match step.type:
        case "model_output":
            turn["text"] += text_of(*step.content or [])
        case "thought":
            turn["reasoning"] += text_of(*step.summary or [])
            turn["signatures"] += [step.signature] if step.signature else []
        case "function_call":
            calls[index] = {"id": step.id, "name": step.name, "input": step.arguments}


def add_delta(turn: Turn, calls: dict[int, Turn], index: int, delta: Any) -> None:
    match delta.type:
        case "text":
            turn["text"] += delta.text
        case "thought_summary":
            turn["reasoning"] += text_of(delta.content)
        case "thought_signature" if delta.signature:
            turn["signatures"].append(delta.signature)
        case "arguments_delta" if delta.arguments:
            calls[index].pop("input", None)
            calls[index]["arguments"] = calls[index].get("arguments", "") + delta.arguments


def complete(turn: Turn, interaction: Any) -> None:
    turn["finish_raw"] = interaction.status
    if interaction.status == "failed":
        turn["outcome"] = "error"
    if usage := interaction.usage:
        turn["usage"] = {
            "input_tokens": (usage.total_input_tokens or 0) + (usage.total_tool_use_tokens or 0),
            "output_tokens": (usage.total_output_tokens or 0) + (usage.total_thought_tokens or 0),
        }


def read(url: str, turn: Turn, leave_early: bool) -> None:
    options = types.HttpOptions(base_url=url, retry_options=types.HttpRetryOptions(attempts=1))
    calls: dict[int, Turn] = {}
    client = genai.Client(api_key="none", vertexai=False, http_options=options)
    stream: Any = client.interactions.create(model="demo", input="Hello", stream=True)
    with client, stream:
        for event in stream:
            if event.event_type == "step.start":
                start_step(turn, calls, event.index, event.step)
            elif event.event_type == "step.delta":
                add_delta(turn, calls, event.index, event.delta)
            elif event.event_type == "interaction.completed":
                complete(turn, event.interaction)
            elif event.event_type == "error":
                turn.update(outcome="error", error={"code": event.error and event.error.code})
            if leave_early and turn["text"]:
                return
    turn["tool_calls"] = list(calls.values())


def failure(error: Exception) -> Turn:
    """The classes of these errors are private, so a refusal is known by its members."""
    match getattr(error, "status_code", None), getattr(error, "body", None):
        case int(status), {"error": {"code": code}} if status >= 400:
            return {"outcome": "error", "error": {"code": code, "status": status}}
    return {"outcome": "broken"}


hello = {"protocol": 1, "name": "google-genai-python interactions", "version": genai.__version__, "input": "url"}
reports = ["text", "reasoning", "tool_calls", "signatures", "finish", "usage", "error"]
print(json.dumps({**hello, "dialects": ["gemini-interactions"], "reports": reports, "leaves_early": True}), flush=True)
for request in map(json.loads, sys.stdin):
    turn: Turn = {"outcome": "complete", "text": "", "reasoning": "", "tool_calls": [], "signatures": []}
    try:
        read(request["url"], turn, "leave_early" in request)
    except Exception as error:
        print(repr(error), file=sys.stderr)
        turn.update(failure(error))
    print(json.dumps({"id": request["id"], "transcript": turn}), flush=True)
