"""The example dialects against their official readers and writers. adapters/examples has the readers."""

import json
import sys

import pytest
from kit import ROOT, SHARED, Run
from real_backends import EXAMPLES_PYTHON, WEATHER_TOOL, backend

pytestmark = pytest.mark.real_gateways

FOLDER = ROOT / "adapters/examples"
READERS = {
    "a2a-python": ("a2a", EXAMPLES_PYTHON, FOLDER / "a2a_python.py"),
    "a2a-node": ("a2a", "node", FOLDER / "a2a-node.mjs"),
    "cohere": ("cohere", EXAMPLES_PYTHON, FOLDER / "cohere_python.py"),
    "completions": ("openai-completions", sys.executable, FOLDER / "completions_python.py"),
    "ai-sdk-4": ("ai-sdk-4", "node", FOLDER / "ai-sdk-4.mjs"),
}
# The framings and sizes that an SDK's own decoder of SSE gets wrong.
MISREAD = {
    "a2a-python": {"bom"},
    "a2a-node": {"cr", "mixed-line-ends"},
    "cohere": {"very-large-event"},
    "completions": {"bom", "retry-block", "comment-after-id"},
    "ai-sdk-4": set(),
}


def read_by(reader, *options):
    dialect, *command = READERS[reader]
    return Run("reader", "-d", dialect, *options, "--", *command)


@pytest.mark.parametrize("reader", READERS)
def test_an_official_reader_reads_what_is_generated_and_accepts_a_cut(reader):
    run, dialect = read_by(reader), READERS[reader][0]
    failed = {name for name in run.having("fail") if run.cases[name]["group"] == "legal"}
    assert {name for name in failed if not MISREAD[reader] & set(name.partition("/")[2].split("."))} == set(), run
    assert {f"{dialect}/text", f"{dialect}/error-after-content"} <= run.having("pass"), run
    assert run.cases[f"{dialect}/text.cut-before-finish"]["reason"] == "reports success"


@pytest.mark.parametrize(("reader", "outcome"), [("a2a-python", "complete"), ("a2a-node", "broken")])
def test_only_one_sdk_minds_the_id_of_another_request(reader, outcome):
    run = read_by(reader, "--case", "text.request-id-wrong")
    assert run.cases["a2a/text.request-id-wrong"]["transcript"]["outcome"] == outcome


@pytest.mark.parametrize(
    ("reader", "pattern"),
    [("a2a-python", "a2a/*-1.0.sse"), ("a2a-node", "a2a/*-1.0.sse"), ("cohere", "cohere/*.sse")],
)
def test_each_recording_reads_as_its_sdk_reads_it(reader, pattern, tmp_path):
    dialect, paths = READERS[reader][0], sorted((SHARED / "newer-recordings").glob(pattern))
    for number, path in enumerate(paths):
        (case,) = Run("check", path, "-d", dialect).cases.values()
        assert (case["verdict"], case["transcript"]["outcome"]) == ("pass", "complete"), path
        assert case["transcript"]["text"] or case["transcript"]["tool_calls"]
        (tmp_path / f"{number}.sse").symlink_to(path)
        fixture = {"format_version": 1, "dialect": dialect, "group": "legal", "transcript": case["transcript"]}
        (tmp_path / f"{number}.json").write_text(json.dumps(fixture))
    run = read_by(reader, "--fixtures", tmp_path)
    assert len(run.having("pass")) == len(paths) > 0, run


@pytest.mark.parametrize("dialect", ["a2a", "a2a-0-3"])
def test_adk_is_certified_over_a2a(dialect):
    with backend("adk") as adk:
        run = Run("server", adk.url, "-d", dialect, "--upstream", adk.upstream, "--exclude", "buffering-gzip")
    assert {"text", "unicode", "isolation", "upstream-cut", "upstream-reset", "upstream-500"} <= run.having("pass"), run
    assert (run.having("fail", "warn"), run.rules()) == ({"buffering"}, {"gateway/buffered"}), run
    # By default it asks its model for a whole answer, so the framings were not tried. A task outlives its stream.
    assert not run.cases["buffering"]["upstream"][0]["response"].startswith("data:")
    assert {"framing-bom", "hang-up", "bad-request"} <= run.having("skip")


def test_ai_sdk_4_is_certified(tmp_path):
    (tmp_path / "config.toml").write_text(WEATHER_TOOL)
    with backend("ai-sdk-4") as app:
        options = ["--upstream", app.upstream, "--config", tmp_path / "config.toml", "--exclude", "hang-up"]
        run = Run("server", app.url, "-d", "ai-sdk-4", *options)
    assert {"text", "tool-call", "parallel-tool-calls", "usage", "length-cut-off"} <= run.having("pass"), run
    # `pipeDataStreamToResponse` leaves a rejected promise, on which Node exits.
    assert run.rules(severity="error") == {"live/server-died"}
