"""Finding the binary, running it, and reading what it reports."""

from __future__ import annotations

import json
import os
import subprocess
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

#: What a turn meant, as `streamcert schema transcript` describes it.
Transcript = dict[str, Any]


class CouldNotRun(RuntimeError):
    """The kit gave no verdict: an option is wrong, the server is down, or nothing was tested."""


@dataclass(frozen=True)
class Finding:
    """One broken rule."""

    rule: str
    severity: Literal["error", "warning"]
    message: str


@dataclass(frozen=True, repr=False)
class Result:
    """The verdict of one run."""

    conforms: bool
    #: The report as the kit prints it.
    text: str
    #: The report as `streamcert schema report` describes it.
    report: dict[str, Any]

    def __repr__(self) -> str:
        return f"Result(conforms={self.conforms}, findings={self.findings})"

    @property
    def findings(self) -> list[Finding]:
        found = (finding for case in self.report["cases"] for finding in case["findings"])
        return [Finding(finding["rule"], finding["severity"], finding["message"]) for finding in found]

    @property
    def transcript(self) -> Transcript:
        """That of the first case, which is the only one of `check`."""
        transcript: Transcript = self.report["cases"][0]["transcript"]
        return transcript

    def assert_conforms(self) -> None:
        __tracebackhide__ = True
        if not self.conforms:
            raise AssertionError(self.text)


def binary() -> str:
    """The path of the kit: the one in the variable `STREAMCERT`, or the one that came with this package."""
    return os.environ.get("STREAMCERT") or _installed_binary()


@cache
def _installed_binary() -> str:
    for file in metadata.files("streamcert") or []:
        if file.name in ("streamcert", "streamcert.exe"):
            return str(file.locate())
    raise CouldNotRun("the streamcert package has no binary; install it again, or set STREAMCERT to one")


def flags(**values: object) -> list[str]:
    """An option for each value that is given."""
    return [f"--{name}={value}" for name, value in values.items() if value is not None]


def listed(options: Sequence[str]) -> list[str]:
    """Refuses one string, which would pass for a sequence of its letters."""
    if isinstance(options, str):
        raise TypeError(f"`options` is a list of words, such as {options.split()}")
    return list(options)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with TemporaryDirectory(prefix="streamcert-") as folder:
        yield Path(folder)


@contextmanager
def started(words: Sequence[str]) -> Iterator[subprocess.Popen[str]]:
    """The kit, with pipes to and from it. It does not outlive the block."""
    pipe = subprocess.PIPE
    try:
        kit = subprocess.Popen([binary(), *words], stdin=pipe, stdout=pipe, stderr=pipe, encoding="utf-8")
    except OSError as error:
        raise CouldNotRun(f"the kit cannot start: {error}") from error
    with kit:
        try:
            yield kit
        finally:
            kit.kill()


def run(
    words: Sequence[str],
    options: Sequence[str],
    folder: Path,
    is_result: Callable[[dict[str, Any]], bool] = lambda _: False,
) -> Result:
    """Runs a command that gives a report, which goes through `folder`. One with no verdict needs `is_result`."""
    path = folder / "report.json"
    with started([*words, *report_flags(path), *listed(options)]) as kit:
        text, complaint = kit.communicate()
    report = read_report(path) if path.exists() else None
    if report is None or not (kit.returncode in (0, 1) or is_result(report)):
        raise CouldNotRun(complaint.strip())
    return Result(kit.returncode != 1, text.replace(f"{folder}{os.sep}", ""), report)


def report_flags(path: Path) -> list[str]:
    return flags(format="json", output=path)


def read_report(path: Path) -> dict[str, Any]:
    report: dict[str, Any] = json.loads(path.read_bytes())
    return report
