"""An adapter for a reader that reconnects, with the one mistake that its argument names."""

import json
import sys
import time
from contextlib import suppress

import httpx

mistake = sys.argv[1]


def fetch(url, last_id):
    """The status, and as much of the body as came."""
    body, headers = b"", {"last-event-id": last_id} if last_id and mistake != "sends-no-id" else {}
    with httpx.stream("GET", url, headers=headers, trust_env=False) as response, suppress(httpx.TransportError):
        for piece in response.iter_raw():
            body += piece
    return response.status_code, body.decode()


def read(url):
    events, last_id, retry = [], "", 0
    for _ in range(6):
        status, body = fetch(url, last_id)
        if status == 204 and mistake != "never-stops":
            break
        if mistake == "forgets-id":
            last_id = ""
        for block in body.split("\n\n")[: None if mistake == "keeps-cut-event" else -1]:
            fields = {name: value.strip() for name, _, value in (line.partition(":") for line in block.splitlines())}
            last_id, retry = fields.get("id", last_id), int(fields.get("retry", retry))
            events += [{"data": fields["data"]}] if "data" in fields else []
        if mistake == "never-returns":
            break
        time.sleep(0 if mistake == "ignores-retry" else retry / 1000)
    return {"events": events * (2 if mistake == "repeats" else 1)}


hello = {"protocol": 1, "name": mistake, "dialects": ["sse"], "input": "url", "reports": ["events"]}
print(json.dumps({**hello, "reconnects": mistake != "knows-nothing"}), flush=True)
for request in map(json.loads, sys.stdin):
    print(json.dumps({"id": request["id"], "transcript": read(request["url"])}), flush=True)
