"""The cases of reconnection, judged by real readers and by planted mistakes."""

import sys

import pytest
from kit import HERE, Run, adapter

CASES = ["--case", "*reconnect-*", "--case", "resume-token-forgotten"]


def mistaken(mistake, *cases):
    return Run("reader", *cases, "--", sys.executable, HERE / "mocks/reconnecting.py", mistake)


@pytest.mark.browser
def test_chromium_passes_every_case():
    run = Run("reader", *CASES, *adapter("chromium/adapter.mjs"))
    assert (run.status, len(run.having("pass"))) == (0, 9), run


def test_eventsource_passes_all_but_an_id_without_data():
    run = Run("reader", *CASES, *adapter("eventsource/adapter.mjs"))
    assert (run.having("fail"), len(run.having("pass"))) == ({"sse/reconnect-id-without-data"}, 8), run


def test_an_adapter_that_knows_nothing_of_it_is_skipped():
    run = mistaken("knows-nothing", *CASES)
    assert len(run.having("skip")) == len(run.cases) == 9, run


@pytest.mark.parametrize(
    ("mistake", "case", "reason"),
    [
        ("never-returns", "reconnect-stop-at-204", "does not connect again"),
        ("never-stops", "reconnect-stop-at-204", "after 204"),
        ("sends-no-id", "reconnect-last-id", "sends no `Last-Event-ID`"),
        ("forgets-id", "resume-token-forgotten", "sends no `Last-Event-ID`"),
        ("keeps-cut-event", "reconnect-cut-in-event", "another `Last-Event-ID`"),
        ("repeats", "reconnect-after-reset", "each event once"),
    ],
)
def test_each_mistake_fails_its_case(mistake, case, reason):
    assert reason in mistaken(mistake, "--case", case).cases[f"sse/{case}"]["reason"]
    assert mistaken("none", "--case", case).status == 0


def test_a_reader_that_does_not_wait_fails():
    run = mistaken("ignores-retry", "--case", "reconnect-retry")
    assert "sooner than `retry`" in run.cases["sse/reconnect-retry"]["reason"]
