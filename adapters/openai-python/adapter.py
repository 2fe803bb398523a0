"""The `openai` SDK on chat streams: `adapter.py` iterates, and `adapter.py helper` uses `stream()`."""

import json
import sys
from typing import Any

import openai

HELPER = "helper" in sys.argv
ASK: dict[str, Any] = {"model": "demo", "messages": [{"role": "user", "content": "Hello"}]}


def iterate(client: openai.OpenAI, turn: dict[str, Any], leave_early: bool) -> None:
    with client.chat.completions.create(**ASK, stream=True) as chunks:
        for chunk in chunks:
            if chunk.usage:
                turn["usage"] = tokens(chunk.usage)
            for choice in (choice for choice in chunk.choices if not choice.index):
                turn["finish_raw"] = choice.finish_reason or turn.get("finish_raw")
                if choice.delta.content:
                    turn["text"] += str(choice.delta.content)
                    turn["deltas"].append(choice.delta.content)
            if leave_early and turn["text"]:
                return


def helper(client: openai.OpenAI, turn: dict[str, Any], leave_early: bool) -> None:
    with client.chat.completions.stream(**ASK) as events:
        if leave_early and any(event.type == "content.delta" and event.delta for event in events):
            return
        try:
            completion: openai.types.chat.ChatCompletion = events.get_final_completion()
        except openai.LengthFinishReasonError as error:  # This is how the helper gives that finish.
            completion = error.completion
        except openai.ContentFilterFinishReasonError:
            completion = events.current_completion_snapshot
    first = completion.choices[0]
    turn.update(text=first.message.content, finish_raw=first.finish_reason, usage=tokens(completion.usage))
    turn["tool_calls"] = [call(each) for each in first.message.tool_calls or []]


def tokens(usage: Any) -> Any:
    return usage and {"input_tokens": usage.prompt_tokens, "output_tokens": usage.completion_tokens}


def call(each: Any) -> dict[str, Any]:
    return {"id": each.id, "name": each.function.name, "arguments": each.function.arguments}


hello = {"protocol": 1, "name": "openai-python" + " helper" * HELPER, "version": openai.__version__, "input": "url"}
reports = ["text", "finish", "usage", "error", "tool_calls" if HELPER else "deltas"]
print(json.dumps({**hello, "dialects": ["openai-chat"], "reports": reports, "leaves_early": True}), flush=True)
base = openai.OpenAI(base_url="http://127.0.0.1", api_key="none", max_retries=0)
for request in map(json.loads, sys.stdin):
    turn: dict[str, Any] = {"outcome": "complete", "text": "", "deltas": []}
    try:
        (helper if HELPER else iterate)(base.copy(base_url=request["url"]), turn, "leave_early" in request)
    except openai.APIError as error:
        turn.update(outcome="error", error={"code": error.code, "status": getattr(error, "status_code", None)})
    except Exception as error:
        print(repr(error), file=sys.stderr)
        turn["outcome"] = "broken"
    print(json.dumps({"id": request["id"], "transcript": turn}), flush=True)
