"""Verdicts on one response, and on a whole server."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Protocol

from ._kit import Result, Transcript, flags, run, scratch_folder


class Response(Protocol):
    """A response whose body has been read, as `httpx`, `requests` and Starlette's test client give it."""

    @property
    def status_code(self) -> int: ...
    @property
    def headers(self) -> Mapping[str, str]: ...
    @property
    def content(self) -> bytes: ...


def check(stream: bytes | str | Response, *, dialect: str | None = None, options: Sequence[str] = ()) -> Result:
    """Checks a body, or a response with its status and headers. `options` are those of `streamcert check`."""
    with scratch_folder() as folder:
        # The kit judges a file with this extension byte for byte, whatever its wire.
        capture = folder / "stream.sse"
        capture.write_bytes(_as_saved(stream))
        return run(["check", str(capture), *flags(dialect=dialect)], options, folder)


def assert_conforms(
    stream: bytes | str | Response, *, dialect: str | None = None, options: Sequence[str] = ()
) -> Transcript:
    """Fails with the kit's findings, or gives what the stream meant."""
    __tracebackhide__ = True
    result = check(stream, dialect=dialect, options=options)
    result.assert_conforms()
    return result.transcript


def certify(
    url: str,
    *,
    dialect: str | None = None,
    model: str | None = None,
    upstream: int | None = None,
    config: str | PathLike[str] | None = None,
    options: Sequence[str] = (),
) -> Result:
    """Probes the server at `url`, and fails with the kit's findings. `options` are those of `streamcert server`.

    It blocks, so the server must run in another thread or process. With `upstream`, the kit is the model on that port.
    """
    __tracebackhide__ = True
    with scratch_folder() as folder:
        words = ["server", url, *flags(dialect=dialect, model=model, upstream=upstream, config=config)]
        result = run(words, options, folder)
    result.assert_conforms()
    return result


def _as_saved(stream: bytes | str | Response) -> bytes:
    """A body as it is, and a response as `curl -i` prints it."""
    if isinstance(stream, bytes):
        return stream
    if isinstance(stream, str):
        return stream.encode()
    headers = "".join(f"{name}: {value}\r\n" for name, value in stream.headers.items())
    return f"HTTP/1.1 {stream.status_code}\r\n{headers}\r\n".encode() + stream.content
