"""A stream as a list of events. Framing is not the subject here, so every stream is written in the plainest one."""

import json
import re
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
    def encoded(self) -> str:
        text = self.data if isinstance(self.data, str) else json.dumps(self.data, separators=(",", ":"))
        name_line = f"event: {self.name}\n" if self.name else ""
        return name_line + "".join(f"data: {line}\n" for line in text.split("\n")) + "\n"


def encode(events: list[Event]) -> str:
    return "".join(event.encoded for event in events)


def parse(body: bytes) -> list[Event]:
    events = []
    name = None
    lines: list[str] = []
    for line in [*re.split(r"\r\n|\r|\n", body.decode("utf-8-sig")), ""]:
        field, _, value = line.partition(":")
        if field == "event":
            name = value.removeprefix(" ")
        elif field == "data":
            lines.append(value.removeprefix(" "))
        elif not line:
            if lines:
                events.append(Event(name, json_or_text("\n".join(lines))))
            name, lines = None, []
    return events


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
    tag = data.get("type")
    if not isinstance(tag, str):
        return f"chunk({cargo(data)})"
    if tag.startswith("data-"):
        return "data-*"
    for holder in ("item", "part", "content_block", "delta"):
        if inner := dig(data, holder, "type"):
            return f"{tag}({inner})"
    return tag


def cargo(chunk: dict[str, Json]) -> str:
    """The main thing in a chunk, for the dialects whose events have no type."""
    delta = dig(chunk, "choices", 0, "delta")
    call = dig(delta, "tool_calls", 0) or dig(chunk, "tool_calls", 0)
    part = dig(chunk, "candidates", 0, "content", "parts", 0)
    carried = {
        "error": chunk.get("error"),
        "call": dig(call, "function", "name") or dig(call, "name") or dig(part, "functionCall", "name"),
        "arguments": call or dig(part, "functionCall") is not None,
        "function_call": dig(delta, "function_call"),
        "finish": dig(chunk, "choices", 0, "finish_reason")
        or dig(chunk, "candidates", 0, "finishReason")
        or chunk.get("finish_reason"),
        "reasoning": dig(delta, "reasoning_content") or dig(delta, "reasoning") or dig(part, "thought"),
        "text": dig(delta, "content") or dig(part, "text") or chunk.get("response"),
        "role": dig(delta, "role"),
        "usage": chunk.get("usage") or chunk.get("usageMetadata"),
    }
    return next((name for name, value in carried.items() if value), "other")
