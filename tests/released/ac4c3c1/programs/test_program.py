"""Uses all that "In your own tests" documents of the Python package."""

import httpx
import openai
import pytest
import streamcert
from streamcert.pytest_plugin import reader_tests

COLD = {"scenario": {"parts": [{"text": ["Cold ", "today."]}]}}
QUESTION = {"model": "demo", "stream": True, "messages": [{"role": "user", "content": "Weather?"}]}


def test_an_answer_streams(scripted_model):
    model = scripted_model([COLD])
    turn = streamcert.assert_conforms(httpx.post(f"{model.url}/v1/chat/completions", json=QUESTION))
    assert turn["text"] == "Cold today."
    assert model.requests()[0]["body"]["messages"][-1]["content"] == "Weather?"


def test_a_fault_is_found(scripted_model):
    model = scripted_model([{"case": "text.done-missing"}])
    body = httpx.post(f"{model.url}/v1/chat/completions", json=QUESTION).content
    result = streamcert.check(body, dialect="openai-chat")
    assert not result.conforms and "done-missing" in result.text and result.report["summary"]["fail"] == 1
    [finding] = result.findings
    assert (finding.rule, finding.severity) == ("openai-chat/done-missing", "error") and finding.message
    with pytest.raises(AssertionError, match="done-missing"):
        streamcert.assert_conforms(body)
    assert streamcert.assert_conforms(body, options=["--allow", "done-missing"])["text"]
    with pytest.raises(streamcert.CouldNotRun):
        streamcert.check(body, options=["--no-such-option"])


def test_a_refusal_may_be_expected():
    refusal = httpx.Response(404, json={"error": {"message": "no such route"}})
    assert streamcert.assert_conforms(refusal, outcome="error")["error"]["status"] == 404


def test_a_server_is_certified(scripted_model):
    streamcert.certify(f"{scripted_model([COLD]).url}/v1", model="demo", options=["--case", "text"])
    with pytest.raises(streamcert.CouldNotRun, match="cannot connect"):
        streamcert.certify(f"http://127.0.0.1:{streamcert.free_port()}", model="demo", upstream=streamcert.free_port())


def read(url):
    client = openai.OpenAI(base_url=url, api_key="none", max_retries=0)
    chunks = client.chat.completions.create(model="demo", messages=[], stream=True)
    choices = [choice for chunk in chunks for choice in chunk.choices if not choice.index]
    outcome = "complete" if any(choice.finish_reason for choice in choices) else "broken"
    return {"outcome": outcome, "text": "".join(choice.delta.content or "" for choice in choices)}


some = ["--case", "text", "--case", "text.retry-block"]
test_reader = reader_tests(read, dialect="openai-chat", reports=["text"], known=["retry-block"], options=some)
