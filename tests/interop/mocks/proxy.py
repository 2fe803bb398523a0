"""A proxy that passes any dialect on. Its fault, if it has one, edits the request or each piece of the response."""

import http.client
import json
import re
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass

from mocks.httpd import Handler


@dataclass
class Edit:
    request: Callable = lambda body: None
    response: Callable = lambda piece: piece
    path: Callable = lambda path: path
    status: Callable = lambda status: status
    headers: tuple = ("content-type", "cache-control", "retry-after")
    beta: Callable = lambda flags: flags
    # The status with which it refuses a request, if it does.
    refusal: Callable = lambda body: None
    # Seconds after which it ends a response, and seconds of silence after which it does.
    deadline: float = 600
    idle: float = 600


class Proxy(Handler):
    def answer(self):
        edit = self.fault or Edit()
        if status := edit.refusal(self.body):
            return self.reply(status)
        edit.request(self.body)
        beta = {"anthropic-beta": edit.beta(self.headers["anthropic-beta"])} if "anthropic-beta" in self.headers else {}
        ends = time.monotonic() + edit.deadline
        with closing(http.client.HTTPConnection(self.state["upstream"], timeout=edit.idle)) as connection:
            connection.request(self.command, edit.path(self.path), json.dumps(self.body), beta)
            response = connection.getresponse()
            kept = [(name, value) for name, value in response.getheaders() if name in edit.headers]
            self.head(edit.status(response.status), [*kept, ("transfer-encoding", "chunked")])
            while time.monotonic() < ends and (piece := response.read1()):
                # An empty chunk would end the body.
                if edited := edit.response(piece):
                    self.write(edited)
        self.end()


def objects(value):
    """Every object inside a JSON value, the outer ones first."""
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    for inner in value if isinstance(value, list) else []:
        yield from objects(inner)


def without(name):
    """Removes a member wherever it stands in the request."""
    return Edit(request=lambda body: [each.pop(name, None) for each in objects(body)])


def changing(name, change):
    """Changes a member wherever it stands in the request."""
    return Edit(
        request=lambda body: [each.update({name: change(each[name])}) for each in objects(body) if name in each]
    )


def keeping(name, is_kept):
    """Filters each list of this name in the request."""
    return changing(name, lambda items: [item for item in items if is_kept(item)] if isinstance(items, list) else items)


def replacing(old, new):
    """Replaces bytes in the response."""
    return Edit(response=lambda piece: piece.replace(old.encode(), new.encode()))


def on_events(change):
    """Changes the data of each event in the response, in place. One that is emptied is left out."""

    def edited(found):
        event = json.loads(found[2])
        change(event)
        return b"%sdata: %s\n\n" % (found[1], json.dumps(event).encode()) if event else b""

    return Edit(response=lambda piece: re.sub(rb"^(event: \S+\n)data: (\{.*\})\n\n", edited, piece, flags=re.MULTILINE))


def without_events(*kinds):
    return on_events(lambda event: event["type"] in kinds and event.clear())


def events_without(*names):
    """Removes members wherever they stand in an event."""
    return on_events(lambda event: [each.pop(name, None) for each in objects(event) for name in names])
