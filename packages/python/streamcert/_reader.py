"""Running a function as the adapter of `streamcert reader`, one case at a time."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from ._kit import CouldNotRun, Transcript, flags, read_report, report_flags, scratch_folder, started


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
    read: Callable[[str], Transcript]
    dialect: str
    reports: Sequence[str]
    options: Sequence[str]

    def cases(self) -> list[str]:
        """Their ids."""
        with started(["reader", "--list", *flags(dialect=self.dialect), *self.options]) as kit:
            ids, complaint = kit.communicate()
        if kit.returncode != 0:
            raise CouldNotRun(complaint.strip())
        return ids.split()

    def run(self, case: str) -> Reading:
        hello = {"protocol": 1, "name": "reader", "input": "url", "reports": list(self.reports)}
        with scratch_folder() as folder:
            report = folder / "report.json"
            words = ["reader", *flags(dialect=self.dialect, only=case), *report_flags(report), *self.options]
            with started([*words, "--", "-"]) as kit:
                assert kit.stdin and kit.stdout and kit.stderr
                print(json.dumps({**hello, "dialects": [case.partition("/")[0]]}), file=kit.stdin, flush=True)
                first_line = kit.stdout.readline()
                # A case that is skipped has no request.
                if first_line.startswith("{"):
                    reply, raised = self._answer(first_line)
                    text, complaint = kit.communicate(reply)
                else:
                    text, complaint, raised = first_line + kit.stdout.read(), kit.stderr.read(), None
            if not report.exists():
                raise CouldNotRun(complaint.strip())
            entry = read_report(report)["cases"][0]
        return Reading(entry["verdict"], entry.get("reason", ""), text, raised)

    def _answer(self, line: str) -> tuple[str, Exception | None]:
        request = json.loads(line)
        try:
            transcript, raised = self.read(request["url"]), None
        except Exception as error:
            transcript, raised = {"outcome": "broken"}, error
        return json.dumps({"id": request["id"], "transcript": transcript}) + "\n", raised
