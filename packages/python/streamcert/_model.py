"""A scripted model on loopback."""

from __future__ import annotations

import json
import socket
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from typing import Any
from urllib.request import ProxyHandler, build_opener

from ._kit import CouldNotRun, flags, listed, scratch_folder, started

_LISTENING = "listening on "


class ScriptedModel:
    """A model that gives one of `responses` to each call, in the dialect of the call's path.

    A response is as in a script of `streamcert serve`, whose `options` apply. Use it in a `with` block, or close it.
    """

    def __init__(
        self, responses: Sequence[Mapping[str, Any]], *, dialect: str | None = None, options: Sequence[str] = ()
    ) -> None:
        with ExitStack() as running, scratch_folder() as folder:
            script = folder / "script.json"
            script.write_text(json.dumps({"responses": responses}))
            words = ["serve", "--until-stdin-ends", *flags(listen=0, scenario=script, dialect=dialect)]
            kit = running.enter_context(started([*words, *listed(options)]))
            assert kit.stdout
            greeting = kit.stdout.readline()
            if not greeting.startswith(_LISTENING):
                raise CouldNotRun(kit.communicate()[1].strip())
            #: Its origin, such as `http://127.0.0.1:41234`. It answers on each vendor's paths.
            self.url: str = greeting.removeprefix(_LISTENING).strip()
            self._running = running.pop_all()

    def requests(self) -> list[dict[str, Any]]:
        """The calls that it has had so far."""
        with build_opener(ProxyHandler({})).open(f"{self.url}/_streamcert/requests") as response:
            calls: list[dict[str, Any]] = json.load(response)
        return calls

    def close(self) -> None:
        self._running.close()

    def __enter__(self) -> ScriptedModel:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def free_port() -> int:
    """A free port of loopback, to give both to your app and to `certify` as its `upstream`.

    It is left in TIME_WAIT, so that for a minute Linux gives it to no one who asks for any port. To listen on it, a
    socket needs `SO_REUSEADDR`, as the kit's and most servers' have.
    """
    with socket.create_server(("127.0.0.1", 0)) as listener, socket.create_connection(listener.getsockname()):
        # The side that closes first is the one that waits.
        listener.accept()[0].close()
        port: int = listener.getsockname()[1]
    return port
