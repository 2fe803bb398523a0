"""A proxy that passes any dialect on. Its fault, if it has one, edits the request or each piece of the response."""

import http.client
import json
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass

from mocks.httpd import Handler


@dataclass
class Edit:
    request: Callable = lambda body: None
    response: Callable = lambda piece: piece
    status: Callable = lambda status: status
    headers: tuple = ("content-type", "cache-control", "retry-after")


class Proxy(Handler):
    def answer(self):
        edit = self.fault or Edit()
        edit.request(self.body)
        with closing(http.client.HTTPConnection(self.state["upstream"])) as connection:
            connection.request(self.command, self.path, json.dumps(self.body))
            response = connection.getresponse()
            kept = [(name, value) for name, value in response.getheaders() if name in edit.headers]
            self.head(edit.status(response.status), [*kept, ("transfer-encoding", "chunked")])
            for piece in iter(response.read1, b""):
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
