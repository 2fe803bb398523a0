"""Cohere's SDK for Python, through `chat_stream`."""

import json

import cohere
import httpx
from cohere.core import ApiError
from serving import Turn, serve

HTTP = httpx.Client()


def read(url: str, turn: Turn) -> None:
    client = cohere.ClientV2(api_key="none", base_url=url, httpx_client=HTTP)
    messages: cohere.ChatMessages = [cohere.UserChatMessageV2(content="Hello")]
    calls: dict[int, dict[str, str]] = {}
    for event in client.chat_stream(model="demo", messages=messages, request_options={"max_retries": 0}):
        sent = event.dict() if event else {}
        message = sent.get("delta", {}).get("message", {})
        match sent.get("type"):
            case "content-start" | "content-delta":
                turn["text"] += message["content"].get("text", "")
                turn["reasoning"] += message["content"].get("thinking", "")
            case "tool-plan-delta":
                turn["reasoning"] += message["tool_plan"]
            case "tool-call-start":
                calls[sent["index"]] = {"id": message["tool_calls"]["id"], **message["tool_calls"]["function"]}
            case "tool-call-delta":
                calls[sent["index"]]["arguments"] += message["tool_calls"]["function"]["arguments"]
            case "message-end" if sent["delta"]["finish_reason"] in ("ERROR", "TIMEOUT"):
                turn["outcome"] = "error"
                return
    for call in calls.values():
        turn["tool_calls"].append(
            {"id": call["id"], "name": call["name"], "input": json.loads(call["arguments"] or "{}")}
        )


serve(
    "cohere",
    "cohere",
    ["text", "reasoning", "tool_calls", "error"],
    read,
    lambda error: {} if isinstance(error, ApiError) else None,
)
