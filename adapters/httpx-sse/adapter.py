"""The `httpx-sse` parser."""

import json
import sys
from typing import Any

import httpx
import httpx_sse

hello = {"protocol": 1, "name": "httpx-sse", "version": httpx_sse.__version__, "input": "url"}
print(json.dumps({**hello, "dialects": ["sse"], "reports": ["events"]}), flush=True)
client = httpx.Client(trust_env=False)
for request in map(json.loads, sys.stdin):
    turn: dict[str, Any] = {"outcome": "complete", "events": []}
    try:
        with httpx_sse.connect_sse(client, "GET", request["url"]) as source:
            for event in source.iter_sse():
                turn["events"].append({"event": event.event, "data": event.data, "id": event.id})
    except httpx.HTTPError:
        turn["outcome"] = "broken"
    print(json.dumps({"id": request["id"], "transcript": turn}), flush=True)
