"""A stream as a list of events, on any wire."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

Json = Any
DONE = "[DONE]"


@dataclass(frozen=True)
class Event:
    name: str | None
    # The parsed JSON, or the text itself where it is none, as in `[DONE]`.
    data: Json

    @cached_property
    def text(self) -> str:
        return self.data if isinstance(self.data, str) else json.dumps(self.data, separators=(",", ":"))


def json_or_text(text: str) -> Json:
    try:
        return json.loads(text)
    except ValueError:
        return text


def dig(value: Json, *steps: str | int) -> Json:
    """What lies at the end of the steps, or None where they lead nowhere."""
    for step in steps:
        try:
            value = value[step]
        except (LookupError, TypeError):
            return None
    return value


def label(event: Event) -> str:
    """The event's type, with what it carries where one type does several jobs."""
    data = event.data
    if not isinstance(data, dict):
        return DONE if data == DONE else "text"
    tag = data.get("type", data.get("event_type"))
    if not isinstance(tag, str):
        return f"chunk({cargo(data)})"
    if tag.startswith("data-"):
        return "data-*"
    for holder in ("item", "part", "content_block", "step", "delta"):
        if inner := dig(data, holder, "type"):
            return f"{tag}({inner})"
    return tag


def frame_label(event: Event) -> str:
    """The type of a frame of AWS's event stream, with the kind of its block."""
    [(name, payload)] = event.data.items()
    inner = dig(payload, "start") or dig(payload, "delta")
    return f"{name}({'/'.join(inner)})" if inner else str(name)


def cargo(chunk: dict[str, Json]) -> str:
    """The main thing in a chunk, for the dialects whose events have no type."""
    delta = dig(chunk, "choices", 0, "delta")
    message = chunk.get("message") if "done" in chunk else None
    call = dig(delta, "tool_calls", 0) or dig(chunk, "tool_calls", 0) or dig(message, "tool_calls", 0)
    part = dig(chunk, "candidates", 0, "content", "parts", 0)
    carried = {
        "error": chunk.get("error"),
        "call": dig(call, "function", "name") or dig(call, "name") or dig(part, "functionCall", "name"),
        "arguments": call or dig(part, "functionCall") is not None,
        "function_call": dig(delta, "function_call"),
        "finish": dig(chunk, "choices", 0, "finish_reason")
        or dig(chunk, "candidates", 0, "finishReason")
        or chunk.get("finish_reason")
        or chunk.get("done"),
        "reasoning": dig(delta, "reasoning_content")
        or dig(delta, "reasoning")
        or dig(part, "thought")
        or dig(message, "thinking"),
        "text": dig(delta, "content") or dig(part, "text") or chunk.get("response") or dig(message, "content"),
        "role": dig(delta, "role"),
        "usage": chunk.get("usage") or chunk.get("usageMetadata"),
    }
    return next((name for name, value in carried.items() if value), "other")
