"""The two wires that are not SSE: Bedrock's recordings beside boto3, and mistakes that were reported on them."""

import csv
import json
import sys

import pytest
from kit import SHARED, Run, adapter, free_port
from mocks.httpd import serving
from mocks.proxy import Edit, Proxy

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the shared material is absent")
# Each mistake of a reader, with a case that shows it.
MISTAKES = {
    "line-split-across-reads": "ollama/unicode.random-splits",
    "exception-frame-dropped": "bedrock/error-after-content",
    "partial-frame-at-end": "bedrock/text.cut-in-last-frame",
}


@needs_shared
def test_every_bedrock_recording_reads_as_botocore_reads_it(tmp_path):
    checked = Run("check", SHARED / "bedrock-recordings")
    assert (len(checked.having("pass")), checked.findings()) == (23, []), checked
    for number, path in enumerate(checked.having("pass")):
        case = checked.cases[path]
        (tmp_path / f"{number}.eventstream").symlink_to(path)
        fixture = {"format_version": 1, "dialect": "bedrock", "group": "legal", "transcript": case["transcript"]}
        (tmp_path / f"{number}.json").write_text(json.dumps(fixture))
    # The kit's transcript is what is expected, in every member that the adapter reports.
    read = Run("reader", "--fixtures", tmp_path, *adapter("bedrock-python/adapter.py"))
    assert len(read.having("pass")) == 23, read


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_readers_mistake_is_caught(mistake):
    dialect, case = MISTAKES[mistake].split("/")
    words = ["-d", dialect, "--case", case, "--", sys.executable, "-m", "mocks.wire_adapter"]
    assert [Run("reader", *words, each).status for each in ("none", mistake)] == [0, 1]


@needs_shared
def test_every_reported_mistake_is_among_them():
    with (SHARED / "missed-faults/readers.tsv").open() as table:
        rows = csv.DictReader(table, delimiter="\t")
        assert {row["name"] for row in rows if row["dialect"] in ("ollama", "bedrock")} == set(MISTAKES)


def through_proxy(dialect, edit, *words):
    upstream = f"127.0.0.1:{free_port()}"
    with serving(Proxy, edit, upstream=upstream) as url:
        return Run("server", url, "-d", dialect, "-m", "m", "--upstream", upstream, *words)


@pytest.mark.parametrize("dialect", ["ollama", "bedrock", "bedrock-anthropic"])
def test_a_proxy_that_changes_nothing_has_no_finding(dialect):
    run = through_proxy(dialect, Edit(), "--case", "request-*", "--case", "next-turn*", "--case", "usage*")
    assert (run.findings(), len(run.having("pass")) > 15) == ([], True), run


def test_a_gateway_that_stops_no_block_is_found():
    held = bytearray()

    def without_stops(piece):
        held.extend(piece)
        kept = b""
        while len(held) >= 4 and len(held) >= (length := int.from_bytes(held[:4])):
            if b"contentBlockStop" not in held[:length]:
                kept += held[:length]
            del held[:length]
        return kept

    run = through_proxy("bedrock", Edit(response=without_stops), "--case", "text")
    assert run.rules() == {"bedrock/block-not-ended"}, run
    case = run.cases["text"]
    assert ("[event contentBlockStop]" in case["upstream"][0]["response"], "contentBlockStop" in case["stream"]) == (
        True,
        False,
    )
