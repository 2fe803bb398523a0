"""An adapter that converses through Google's SDK, and comes back for the rest of an interaction that broke off.

python resuming_client.py MISTAKE
"""

import json
import sys
from contextlib import suppress

from google import genai

MISTAKE = sys.argv[1]


def converse(url, task):
    client = genai.Client(api_key="none", vertexai=False, http_options={"base_url": url})
    events = []
    with suppress(Exception):
        for event in client.interactions.create(model="demo", input=task["prompt"], stream=True):
            events.append(event)
    named = {"starts-over": None, "names-an-earlier-event": events[0].event_id}.get(MISTAKE, events[-1].event_id)
    rest = list(client.interactions.get(events[0].interaction.id, stream=True, last_event_id=named))
    events = rest if MISTAKE == "forgets-the-start" else events + rest
    return "".join(event.delta.text for event in events if event.event_type == "step.delta")


hello = {"protocol": 1, "name": MISTAKE, "dialects": ["gemini-interactions"], "input": "url", "converses": True}
print(json.dumps({**hello, "reports": ["text"]}), flush=True)
for request in map(json.loads, sys.stdin):
    turn = {"outcome": "complete", "text": converse(request["url"], request["conversation"])}
    print(json.dumps({"id": request["id"], "transcript": turn, "ran": []}), flush=True)
