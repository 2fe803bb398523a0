"""Gemini's Interactions through a proxy, and a client that resumes: each planted fault is found."""

import re
import sys

import pytest
from kit import HERE, Run, free_port
from mocks.httpd import serving
from mocks.proxy import Edit, Proxy, changing, keeping, replacing, without

DIALECT = "gemini-interactions"


def certify(edit, *words):
    """The dialect is left to the path."""
    upstream = f"127.0.0.1:{free_port()}"
    with serving(Proxy, edit, upstream=upstream) as url:
        return Run("server", f"{url}/v1beta/interactions", "-m", "m", "--upstream", upstream, *words)


def one_event_later(path):
    return re.sub(r"\d+$", lambda number: str(int(number[0]) + 1), path)


FAULTS = [
    ("resume", Edit(path=lambda path: path.partition("&last_event_id")[0]), "replay-wrong"),
    ("resume", Edit(path=one_event_later), "replay-wrong"),
    ("resume", Edit(refusal=lambda body: None if body else 404), "last-event-id-ignored"),
    ("stored-turn", without("previous_interaction_id"), "history-forgotten"),
    ("stored-unknown-id", without("previous_interaction_id"), "unknown-id-accepted"),
    ("stored-not-kept", without("store"), "store-ignored"),
    ("request-system", without("system_instruction"), "system-prompt-changed"),
    ("request-token-limit", without("max_output_tokens"), "token-limit-changed"),
    ("request-tools", changing("tools", lambda tools: tools[:1]), "tools-changed"),
    ("next-turn-reasoning", keeping("input", lambda step: step["type"] != "thought"), "signature-missing"),
    ("tool-call", replacing("get_weather", "get_time"), "tool-calls-changed"),
]


def test_a_plain_proxy_gets_no_finding():
    run = certify(None)
    assert (run.status, run.rules()) == (0, set()), run
    assert {probe for probe, _, _ in FAULTS} | {"stored-tool-turn"} <= run.having("pass"), run


@pytest.mark.parametrize(("probe", "edit", "rule"), FAULTS)
def test_a_planted_fault_is_found(probe, edit, rule):
    run = certify(edit, "--case", probe)
    assert (run.having("fail", "warn"), [found.partition("/")[2] for found in run.rules()]) == ({probe}, [rule]), run


@pytest.mark.parametrize("mistake", ["none", "starts-over", "names-an-earlier-event", "forgets-the-start"])
def test_a_client_that_resumes_must_give_the_answer_once(mistake):
    run = Run(
        "reader", "--case", "conversation-resume", "--", sys.executable, HERE / "mocks/resuming_client.py", mistake
    )
    expected = (1, set()) if mistake == "none" else (0, {"client/resumed-wrongly"})
    assert (len(run.having("pass")), run.rules()) == expected, run
