"""`python reader.py CLIENT MISTAKE`: a chat reader that mishandles one kind of split, as an adapter.

CLIENT is `httpx`, `requests`, or `chunks`, which is handed each piece exactly and so shows what the others should fail.
"""

import base64
import codecs
import json
import re
import sys

CLIENT, MISTAKE = sys.argv[1:]
if CLIENT == "httpx":
    import httpx

    session = httpx.Client()
elif CLIENT == "requests":
    import requests

    session = requests.Session()


def reads(request):
    if CLIENT == "chunks":
        yield from map(base64.b64decode, request["chunks"])
    elif CLIENT == "httpx":
        with session.stream("POST", request["url"]) as response:
            yield from response.iter_bytes()
    else:
        with session.post(request["url"], stream=True) as response:
            yield from response.iter_content(None)


def lines(pieces):
    decoder = codecs.getincrementaldecoder("utf-8")("replace")
    rest, after_cr = "", False
    for piece in pieces:
        text = decoder.decode(piece, final=MISTAKE == "character")
        if after_cr and MISTAKE != "crlf":
            text = text.removeprefix("\n")
        after_cr = piece.endswith(b"\r")
        *whole, rest = re.split("\r\n|\r|\n", rest + text)
        yield from whole
        if MISTAKE == "line":
            rest = ""


def read(request):
    text, data = "", []
    for line in lines(reads(request)):
        if line.removeprefix("\ufeff").startswith("data:"):
            data.append(line.partition(":")[2])
        elif not line and data:
            event, data = "\n".join(data).strip(), []
            if event == "[DONE]":
                return text
            text += "".join(choice["delta"].get("content") or "" for choice in json.loads(event)["choices"][:1])
    raise EOFError


hello = {"protocol": 1, "name": CLIENT, "dialects": ["openai-chat"], "reports": ["text"]}
print(json.dumps({**hello, "input": "chunks" if CLIENT == "chunks" else "url"}), flush=True)
for request in map(json.loads, sys.stdin):
    try:
        transcript = {"outcome": "complete", "text": read(request)}
    except Exception:
        transcript = {"outcome": "broken"}
    print(json.dumps({"id": request["id"], "transcript": transcript}), flush=True)
