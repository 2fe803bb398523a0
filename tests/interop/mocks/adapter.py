"""`python -m mocks.adapter MISTAKE DIALECT`: the mock reader, behind the adapter protocol."""

import http.client
import json
import sys
from urllib.parse import urlsplit

from mocks.reading import Broken, Reported, Turn, chat, events

MISTAKE = sys.argv[1]
RESPONSES_EVENTS = ("response.", "error")
leaked = []


def read_chat(pieces, leave_early):
    turn = Turn()
    for _ in chat(pieces, MISTAKE, turn):
        if leave_early:
            break
    # Half a surrogate pair may end one delta, and the other half start the next.
    text = "".join(turn.deltas).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    usage = turn.usage and {
        "input_tokens": turn.usage["prompt_tokens"],
        "output_tokens": turn.usage["completion_tokens"],
    }
    return {"text": text, "deltas": turn.deltas, "tool_calls": turn.calls, "finish_raw": turn.finish, "usage": usage}


def read_typed(pieces):
    """Just enough of Anthropic's and the Responses events to make the two mistakes that belong to them."""
    text = ""
    for event in map(json.loads, events(pieces, MISTAKE)):
        if event["type"] == "message_delta" and MISTAKE == "usage-output-only" and "input_tokens" not in event["usage"]:
            raise Broken
        if MISTAKE == "unknown-event-type" and not event["type"].startswith(RESPONSES_EVENTS):
            raise Broken
        if event["type"] == "content_block_delta":
            text += event["delta"].get("text", "")
        elif event["type"] == "response.output_text.delta":
            text += event["delta"]
    return {"text": text}


def read(request):
    url = urlsplit(request["url"])
    connection = http.client.HTTPConnection(url.netloc)
    try:
        connection.request("POST", url.path, "{}")
        response = connection.getresponse()
        if response.status != 200:
            is_json = response.headers.get_content_type() == "application/json"
            raise Reported(json.load(response)["error"] if is_json else {})
        if MISTAKE == "content-type-compared-whole" and response.headers["content-type"] != "text/event-stream":
            raise Broken
        pieces = iter(response.read1, b"")
        turn = (
            read_chat(pieces, "leave_early" in request) if request["dialect"] == "openai-chat" else read_typed(pieces)
        )
        return {**turn, "outcome": "complete"}
    except Reported as reported:
        return {"outcome": "error", "error": {"code": None if MISTAKE == "code-lost" else reported.error.get("code")}}
    except (Broken, LookupError, TypeError, OSError, http.client.HTTPException):
        return {"outcome": "broken", "error": {"failure": "oversized" if MISTAKE == "failure-misnamed" else None}}
    finally:
        leaked.append(connection) if MISTAKE == "connection-leaked" else connection.close()


dialects = ["openai-chat", "anthropic", "openai-responses"]
reports = ["text", "deltas", "tool_calls", "finish", "usage", "error"] if "openai-chat" in sys.argv else ["text"]
hello = {"protocol": 1, "name": MISTAKE, "dialects": dialects, "input": "url", "reports": reports, "leaves_early": True}
print(json.dumps(hello), flush=True)
for request in map(json.loads, sys.stdin):
    print(json.dumps({"id": request["id"], "transcript": read(request)}), flush=True)
