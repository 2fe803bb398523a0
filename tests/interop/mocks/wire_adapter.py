"""`python -m mocks.wire_adapter MISTAKE`: a reader of the text on the two wires that are not SSE, with one mistake."""

import base64
import json
import sys

from botocore.eventstream import EventStreamBuffer

MISTAKE = sys.argv[1]


def lines(pieces):
    if MISTAKE != "line-split-across-reads":
        pieces = [b"".join(pieces)]
    return (json.loads(line) for piece in pieces for line in piece.split(b"\n") if line.strip())


def read_ollama(pieces, turn):
    for line in lines(pieces):
        turn["text"] += line["message"]["content"]
        if line["done"]:
            turn["outcome"] = "complete"


def read_bedrock(pieces, turn):
    """Like the SDKs, it does not wait for `messageStop`, so only the frames tell it of a failure."""
    frames, unread = EventStreamBuffer(), 0
    for piece in pieces:
        frames.add_data(piece)
        unread += len(piece)
        for frame in frames:
            unread -= frame.prelude.total_length
            if frame.headers[":message-type"] == "event":
                turn["text"] += json.loads(frame.payload).get("delta", {}).get("text", "")
            elif MISTAKE != "exception-frame-dropped":
                turn["outcome"] = "error"
                return
    if not unread or MISTAKE == "partial-frame-at-end":
        turn["outcome"] = "complete"


READERS = {"ollama": read_ollama, "bedrock": read_bedrock}
hello = {"protocol": 1, "name": MISTAKE, "dialects": list(READERS), "input": "chunks", "reports": ["text"]}
print(json.dumps(hello), flush=True)
for request in map(json.loads, sys.stdin):
    turn = {"outcome": "broken", "text": ""}
    try:
        READERS[request["dialect"]](map(base64.b64decode, request["chunks"]), turn)
    except (LookupError, ValueError):
        turn["outcome"] = "broken"
    print(json.dumps({"id": request["id"], "transcript": turn}), flush=True)
