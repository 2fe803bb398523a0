"""Running a function as the adapter of `streamcert reader`, one case at a time."""

from __future__ import annotations

import json
from collections.abc import Callable, Coroutine, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass
from subprocess import Popen
from threading import Thread
from typing import Any, Literal

from ._kit import CouldNotRun, Transcript, flags, listed, read_report, report_flags, scratch_folder, started

#: Requests any path under a URL, and says what the SDK made of it.
Read = Callable[[str], "Transcript | Coroutine[Any, Any, Transcript]"]


@dataclass(frozen=True)
class Reading:
    """How a reader did on one case."""

    verdict: Literal["pass", "warn", "fail", "skip"]
    #: Why it failed or was skipped.
    reason: str
    #: The report as the kit prints it.
    text: str
    #: What the reader raised, if anything.
    raised: Exception | None


@dataclass(frozen=True)
class Reader:
    read: Read
    dialect: str
    reports: Sequence[str]
    options: Sequence[str]

    def cases(self) -> list[str]:
        """Their ids."""
        with started(["reader", "--list", *flags(dialect=self.dialect), *listed(self.options)]) as kit:
            ids, complaint = kit.communicate()
        if kit.returncode != 0:
            raise CouldNotRun(complaint.strip())
        return ids.split()

    def run(self, case: str) -> Reading:
        name = getattr(self.read, "__name__", "function")
        hello = {"protocol": 1, "name": name, "input": "url", "reports": list(self.reports)}
        with scratch_folder() as folder:
            report = folder / "report.json"
            words = ["reader", *flags(dialect=self.dialect, only=case), *report_flags(report), *listed(self.options)]
            with started([*words, "--", "-"]) as kit:
                assert kit.stdin and kit.stdout and kit.stderr
                print(json.dumps({**hello, "dialects": [case.partition("/")[0]]}), file=kit.stdin, flush=True)
                first_line = kit.stdout.readline()
                # A case that is skipped has no request.
                if first_line.startswith("{"):
                    reply, raised = self._answer(first_line, kit)
                    text, complaint = kit.communicate(reply)
                else:
                    text, complaint, raised = first_line + kit.stdout.read(), kit.stderr.read(), None
            if not report.exists():
                raise CouldNotRun(complaint.strip())
            entry = read_report(report)["cases"][0]
        return Reading(entry["verdict"], entry.get("reason", ""), text, raised)

    def _answer(self, line: str, kit: Popen[str]) -> tuple[str, Exception | None]:
        """The reply and what the reader raised. There is neither if the kit gives up on the reader first."""
        request = json.loads(line)
        reading = _in_background(self.read, request["url"])
        while not wait([reading], timeout=0.05).done:
            if kit.poll() is not None:
                return "", None
        try:
            transcript, raised = reading.result(), None
        except Exception as error:
            transcript, raised = {"outcome": "broken"}, error
        if not isinstance(transcript, dict):
            raise TypeError(f"the reader must return a transcript as a dict, and returned {transcript!r:.80}")
        return json.dumps({"id": request["id"], "transcript": transcript}) + "\n", raised


def _in_background(read: Read, url: str) -> Future[Transcript]:
    """Unlike those of a pool, this thread does not keep the process alive if the reader never returns."""
    reading: Future[Transcript] = Future()

    def work() -> None:
        try:
            given = read(url)
            if isinstance(given, Coroutine):
                # Imported late, because every run of pytest loads this module.
                import asyncio

                given = asyncio.run(given)
            reading.set_result(given)
        except BaseException as error:
            reading.set_exception(error)

    Thread(target=work, daemon=True).start()
    return reading
