"""`interactions.create()` of the `google-genai` SDK. It assembles nothing, so calls are kept by their step's index.

Of media, and of the steps of Google's own tools, only the type is noted.
"""

from typing import Any

import httpx
from batch import HEADERS, URL, Answer, ServerFailedError, listed, member, serve
from google import genai
from google.genai import types

bodies: list[bytes] = []
transport = httpx.MockTransport(lambda _: httpx.Response(200, headers=HEADERS, content=bodies.pop()))
options = types.HttpOptions(base_url=URL, httpx_client=httpx.Client(transport=transport))
client = genai.Client(api_key="none", vertexai=False, http_options=options)


def text_of(*contents: Any) -> str:
    return "".join(str(member(each, "text") or "") for each in contents if member(each, "type") == "text")


def start_step(answer: Answer, calls: dict[str, Answer], index: str, step: Any) -> None:
    match tag := member(step, "type"):
        case "model_output":
            answer["text"] += text_of(*listed(member(step, "content")))
        case "thought":
            answer["rest"] += filter(None, [text_of(*listed(member(step, "summary"))), member(step, "signature")])
        case "function_call":
            calls[index] = {"id": member(step, "id"), "name": member(step, "name"), "input": member(step, "arguments")}
        case _ if tag and tag not in answer["rest"]:
            answer["rest"].append(tag)


def add_delta(answer: Answer, call: Answer, delta: Any) -> None:
    match tag := member(delta, "type"):
        case "text":
            answer["text"] += text_of(delta)
        case "thought_summary" | "thought_signature":
            answer["rest"] += filter(None, [text_of(member(delta, "content")), member(delta, "signature")])
        case "arguments_delta":
            if fragment := member(delta, "arguments"):
                call["arguments"] = call.get("arguments", "") + str(fragment)
        case _ if tag:
            answer["rest"].append(tag)


def read(body: bytes) -> Answer:
    bodies.append(body)
    answer: Answer = {"text": "", "rest": []}
    calls: dict[str, Answer] = {}
    for event in client.interactions.create(model="demo", input="Hello", stream=True, automatic_continuation=False):
        tag, index = member(event, "event_type"), repr(member(event, "index"))
        if tag == "error" or "failed" in (member(event, "status"), member(event, "interaction", "status")):
            raise ServerFailedError
        if tag == "step.start":
            start_step(answer, calls, index, member(event, "step"))
        if tag == "step.delta":
            add_delta(answer, calls.get(index, {}), member(event, "delta"))
    return answer | {"calls": list(calls.values())}


serve(read, ServerFailedError)
