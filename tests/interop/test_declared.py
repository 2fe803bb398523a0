"""Real frameworks with formats of their own, certified from the example files."""

import json
from collections import namedtuple

import pytest
from kit import ROOT, Run
from real_backends import WEATHER_TOOL, backend

pytestmark = pytest.mark.real_gateways

Framework = namedtuple("Framework", "path config last_event failure_event")
FRAMEWORKS = {
    "langserve": Framework("", "", "end", "error"),
    "agno": Framework(
        "/agents/helper/runs",
        WEATHER_TOOL,
        "RunCompleted",
        "RunError",
    ),
}
Certified = namedtuple("Certified", "name run saved")


@pytest.fixture(scope="module", params=FRAMEWORKS)
def certified(request, tmp_path_factory):
    name, folder = request.param, tmp_path_factory.mktemp("saved")
    (folder / "config.toml").write_text(FRAMEWORKS[name].config)
    with backend(name) as (url, upstream):
        options = ["--upstream", upstream, "--config", folder / "config.toml", "--save", folder]
        run = Run("server", url + FRAMEWORKS[name].path, "-d", ROOT / f"examples/dialects/{name}.toml", *options)
    return Certified(name, run, folder)


def events(certified, probe):
    """The name and the data of each event that a probe got, read without the kit."""
    blocks = (certified.saved / f"{probe}.sse").read_text().split("\n\n")
    fields = [dict(line.split(": ", 1) for line in block.split("\n") if ": " in line) for block in blocks]
    return [(each["event"], json.loads(each.get("data", "{}"))) for each in fields if "event" in each]


def text_of(certified, probe):
    deltas = (data for name, data in events(certified, probe) if name in ("data", "RunContent"))
    return "".join(delta.get("content") or "" for delta in deltas)


def test_each_failure_is_in_the_raw_stream(certified):
    framework = FRAMEWORKS[certified.name]
    hidden, lost = {"upstream-cut", "upstream-cut-in-event"}, {"framing-retry-block", "framing-comment-after-id"}
    assert certified.run.having("fail") == hidden, certified.run
    assert lost | {"framing-bom"} <= certified.run.having("warn")
    assert len(certified.run.having("pass")) >= 30
    for probe in hidden:
        names = [name for name, _ in events(certified, probe)]
        assert (names[-1], framework.failure_event in names) == (framework.last_event, False)
    for probe in lost:
        assert events(certified, probe)[-1][0] == framework.failure_event
    assert text_of(certified, "framing-bom") == text_of(certified, "framing-crlf").removeprefix("Blåbær ")
