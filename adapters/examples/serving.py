"""The adapter protocol, for the Python readers of the example formats."""

import importlib.metadata
import json
import sys
from collections.abc import Callable
from typing import Any

Turn = dict[str, Any]
ServerError = dict[str, str | None]


def serve(
    package: str,
    dialect: str,
    reports: list[str],
    read: Callable[[str, Turn], None],
    servers_error: Callable[[Exception], ServerError | None],
) -> None:
    """`read` fills in the turn from a URL. `servers_error` gives `None` if the server reported no error."""
    hello = {"protocol": 1, "name": package, "version": importlib.metadata.version(package), "input": "url"}
    print(json.dumps({**hello, "dialects": [dialect], "reports": reports}), flush=True)
    for request in map(json.loads, sys.stdin):
        turn: Turn = {"outcome": "complete", "text": "", "reasoning": "", "tool_calls": []}
        try:
            read(request["url"], turn)
        except Exception as error:
            print(repr(error), file=sys.stderr)
            turn["error"] = servers_error(error)
            turn["outcome"] = "broken" if turn["error"] is None else "error"
        print(json.dumps({"id": request["id"], "transcript": turn}), flush=True)
