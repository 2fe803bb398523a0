"""Over HTTP, a reader that mishandles a split fails just the cases that it fails when it is handed each piece.

`SPLIT_RUNS=20` repeats each run, and `SPLIT_LOAD=4` keeps that many processes busy meanwhile.
"""

import functools
import os
import shlex
import shutil
import subprocess
import sys

import pytest
from kit import HERE, KIT, Run

READERS = HERE / "split_readers"
RUNS, LOAD = int(os.environ.get("SPLIT_RUNS", "1")), int(os.environ.get("SPLIT_LOAD", "0"))
# The case that each mistake is named in.
MISTAKES = {
    "character": "unicode.split-in-character",
    "crlf": "unicode.crlf-multi-line.split-in-crlf",
    "line": "unicode.random-splits",
}
CASES = [
    f"--case=unicode.{framing}{delivery}"
    for framing in ("", "crlf.", "crlf-multi-line.")
    for delivery in ("b*", "split-*", "random-*")
]


@pytest.fixture(scope="module", autouse=True)
def load():
    busy = [subprocess.Popen(["timeout", "3000", "sh", "-c", "while :; do :; done"]) for _ in range(LOAD)]
    yield
    for process in busy:
        process.terminate()
        process.wait()


@pytest.fixture(scope="module", params=["fetch", "httpx", "requests", pytest.param("go", marks=pytest.mark.slow)])
def reader(request, tmp_path_factory):
    if request.param == "fetch":
        return ["node", READERS / "reader.mjs"]
    if request.param == "go":
        program = tmp_path_factory.mktemp("go") / "reader"
        subprocess.run([shutil.which("go") or "go", "build", "-o", program, READERS / "reader.go"], check=True)
        return [program]
    return [sys.executable, READERS / "reader.py", request.param]


@functools.cache
def failed_in_chunks(mistake):
    return Run("reader", *CASES, "--", sys.executable, READERS / "reader.py", "chunks", mistake).having("fail")


def test_the_sound_reader_passes(reader):
    assert Run("reader", *CASES, "--", *reader, "none").status == 0


@pytest.mark.parametrize("mistake", MISTAKES)
def test_the_same_cases_fail_in_every_run_and_when_replayed(reader, mistake):
    for _ in range(RUNS):
        run = Run("reader", *CASES, "--", *reader, mistake)
        assert run.having("fail") == failed_in_chunks(mistake)
        replay = shlex.split(run.cases[f"openai-chat/{MISTAKES[mistake]}"]["reproduce"])
        assert subprocess.run([KIT, *replay[1:]], capture_output=True).returncode == 1


@pytest.mark.slow
@pytest.mark.parametrize("given", ["url", "chunks"])
def test_the_kits_own_reader_passes_every_corpus(given):
    run = Run("reader", "--", KIT, "adapter", "--input", given)
    assert (run.status, len({case["dialect"] for case in run.cases.values()}) >= 13) == (0, True), run
