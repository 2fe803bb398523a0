"""The strict model takes the conversations that the official SDKs and Codex really send, and so do the schemas."""

import json
import os
import subprocess
import urllib.request
from collections.abc import Iterable
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import anthropic
import boto3
import jsonschema
import ollama
import openai
import pytest
from botocore.exceptions import ClientError
from google import genai
from google.genai import types
from kit import KIT, ROOT, free_port, listening

SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
CALL = {"tool_calls": [{"id": "call_1", "name": "weather", "input": {"city": "Oslo"}}]}
REASONING = {"reasoning": ["Hm."]}
# Google's SDK sends this signature back in the other alphabet of base64.
SIGNED = {"signed_reasoning": {"deltas": ["Hm."], "signature": "c2ln+/+/"}}
FUNCTIONS = [{"type": "function", "name": "weather", "parameters": SCHEMA}]
FUNCTION_RESULT = {"type": "function_result", "call_id": "call_1", "name": "weather", "result": "4"}
CODEX = ROOT / "adapters/clients/node_modules/.bin/codex"


@contextmanager
def strict_model(folder, dialect, *parts, first=None):
    """Gives `first` or says `parts`, and then answers. It must have got both calls, and the schema must take them."""
    responses = [first or {"scenario": {"parts": parts}}, {"scenario": {"parts": [{"text": ["Cold."]}]}}]
    (folder / "script.json").write_text(json.dumps({"responses": responses}))
    port = free_port()
    with listening(port, KIT, "serve", "--listen", port, "--scenario", folder / "script.json", "--strict") as url:
        yield url
        with urllib.request.urlopen(f"{url}/_streamcert/requests") as listed:
            calls = json.load(listed)
    assert len(calls) >= 2
    for call in calls:
        jsonschema.validate(call["body"], json.loads((ROOT / f"spec/{dialect}-request.schema.json").read_text()))


def test_chat(tmp_path):
    with strict_model(tmp_path, "openai-chat", REASONING, CALL) as url:
        create = openai.OpenAI(base_url=url, api_key="k").chat.completions.create
        tools = [{"type": "function", "function": {"name": "weather", "parameters": SCHEMA}}]
        messages = [{"role": "developer", "content": "Be brief."}, {"role": "user", "content": "Oslo?"}]
        said = create(model="m", messages=messages, tools=tools, tool_choice="required", stop="END").choices[0].message
        result = {"role": "tool", "tool_call_id": "call_1", "content": [{"type": "text", "text": "4"}]}
        with pytest.raises(openai.BadRequestError, match="no result"):
            create(model="m", messages=[*messages, said])
        with pytest.raises(openai.BadRequestError, match="reasoning_content"):
            create(model="m", messages=[*messages, said.model_dump(exclude={"reasoning_content"}), result])
        assert create(model="m", messages=[*messages, said, result], tools=tools).choices[0].message.content == "Cold."


def test_responses(tmp_path):
    with strict_model(tmp_path, "openai-responses", REASONING, CALL) as url:
        responses = openai.OpenAI(base_url=url, api_key="k").responses
        tools = [{"type": "function", "name": "weather", "parameters": SCHEMA, "strict": False}, {"type": "web_search"}]
        with responses.stream(model="m", input="Oslo?", tools=tools, tool_choice={"type": "web_search"}) as stream:
            said = stream.get_final_response().output
        result = {"type": "function_call_output", "call_id": "call_1", "output": "4"}
        with pytest.raises(openai.BadRequestError, match="no call"):
            responses.create(model="m", input=[result])
        assert responses.create(model="m", input=[*said, result], tools=tools).output_text == "Cold."
        assert responses.input_tokens.count(model="m", input="Oslo?").input_tokens > 0


def test_anthropic(tmp_path):
    with strict_model(tmp_path, "anthropic", SIGNED, CALL) as url:
        api = anthropic.Anthropic(base_url=url, api_key="k").messages
        tools = [{"name": "weather", "input_schema": SCHEMA}]
        asked = {
            "model": "m",
            "max_tokens": 2048,
            "tools": tools,
            "thinking": {"type": "enabled", "budget_tokens": 1024},
        }
        question = {"role": "user", "content": "Oslo?"}
        with api.stream(messages=[question], **asked) as stream:
            said = stream.get_final_message().content
        result = {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "call_1", "content": "4"}]}
        with pytest.raises(anthropic.BadRequestError, match="signed thinking") as refused:
            api.create(messages=[question, {"role": "assistant", "content": said[1:]}, result], **asked)
        assert refused.value.body["error"]["type"] == "invalid_request_error"
        answer = api.create(messages=[question, {"role": "assistant", "content": said}, result], **asked)
        assert answer.content[0].text == "Cold."
        assert api.count_tokens(model="m", messages=[question]).input_tokens > 0


def test_gemini(tmp_path):
    with strict_model(tmp_path, "gemini", SIGNED, CALL) as url:
        client = genai.Client(api_key="k", http_options={"base_url": url})
        tools = [{"function_declarations": [{"name": "weather", "parameters": SCHEMA}]}]
        chat = client.chats.create(model="m", config={"tools": tools, "system_instruction": "Be brief."})
        assert list(chat.send_message_stream("Oslo?"))
        assert chat.send_message(types.Part.from_function_response(name="weather", response={"c": 4})).text == "Cold."
        assert client.models.count_tokens(model="m", contents="Oslo?").total_tokens > 0


def google_client(url: str) -> genai.Client:
    return genai.Client(api_key="k", vertexai=False, http_options={"base_url": url})


def text_of(events: Iterable[Any]) -> str:
    deltas = [event.delta for event in events if event.event_type == "step.delta"]
    return "".join(delta.text for delta in deltas if delta.type == "text")


def test_interactions_with_the_steps_sent_back(tmp_path: Path) -> None:
    with strict_model(tmp_path, "gemini-interactions", SIGNED, CALL) as url, google_client(url) as client:
        create = client.interactions.create
        asked = {"model": "m", "tools": FUNCTIONS, "store": False, "system_instruction": "Be brief."}
        question = {"type": "user_input", "content": [{"type": "text", "text": "Oslo?"}]}
        first = create(input=[question], generation_config={"thinking_summaries": "auto"}, **asked)
        thought, call = first.steps
        assert (first.status, call.arguments) == ("requires_action", {"city": "Oslo"})
        # The SDK's classes for these errors are private.
        with pytest.raises(Exception, match=r"400.*sign"):
            create(input=[question, call, FUNCTION_RESULT], **asked)
        assert text_of(create(input=[question, thought, call, FUNCTION_RESULT], stream=True, **asked)) == "Cold."


def test_interactions_with_a_stored_turn(tmp_path: Path) -> None:
    with strict_model(tmp_path, "gemini-interactions", SIGNED, CALL) as url, google_client(url) as client:
        create = client.interactions.create
        *_, last = create(model="m", input="Oslo?", tools=FUNCTIONS, stream=True)
        with pytest.raises(Exception, match=r"404.*not_found"):
            create(model="m", input=[FUNCTION_RESULT], previous_interaction_id="unknown")
        asked = {"model": "m", "tools": FUNCTIONS, "previous_interaction_id": last.interaction.id}
        assert create(input=[FUNCTION_RESULT], **asked).output_text == "Cold."


def test_interactions_resumed_after_a_cut(tmp_path: Path) -> None:
    cut = {"case": "text.cut-between-events"}
    whole = json.loads((ROOT / "fixtures/gemini-interactions/text.json").read_text())["transcript"]["text"]
    with strict_model(tmp_path, "gemini-interactions", first=cut) as url, google_client(url) as client:
        api = client.interactions
        before = list(api.create(model="m", input="Oslo?", background=True, stream=True))
        stored = before[0].interaction.id
        after = list(api.get(stored, stream=True, last_event_id=before[-1].event_id))
        assert text_of(before) and text_of(after)
        assert (text_of(before + after), after[-1].interaction.status) == (whole, "completed")
        with pytest.raises(Exception, match=r"400.*No event"):
            api.get(stored, stream=True, last_event_id="unknown")
        assert api.get(stored).output_text == whole
        assert api.create(model="m", input="And then?", previous_interaction_id=stored).output_text == "Cold."


def test_ollama(tmp_path):
    with strict_model(tmp_path, "ollama", REASONING, CALL) as url:
        chat = ollama.Client(host=url).chat
        tools = [{"type": "function", "function": {"name": "weather", "parameters": SCHEMA}}]
        question = {"role": "user", "content": "Oslo?"}
        said = chat("m", [question], tools=tools, think=True).message
        assert (said.thinking, said.tool_calls[0].function.arguments) == ("Hm.", {"city": "Oslo"})
        result = {"role": "tool", "tool_name": "weather", "content": "4"}
        parts = chat("m", [question, said, result], tools=tools, stream=True)
        assert "".join(part.message.content for part in parts) == "Cold."


def test_bedrock(tmp_path, monkeypatch):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    with strict_model(tmp_path, "bedrock", SIGNED, CALL) as url:
        session = boto3.Session(aws_access_key_id="none", aws_secret_access_key="none", region_name="us-east-1")
        client = session.client("bedrock-runtime", endpoint_url=url)
        asked = {
            "modelId": "us.vendor.model-v1:0",
            "toolConfig": {"tools": [{"toolSpec": {"name": "weather", "inputSchema": {"json": SCHEMA}}}]},
            "additionalModelRequestFields": {"thinking": {"type": "enabled", "budget_tokens": 1024}},
        }
        question = {"role": "user", "content": [{"text": "Oslo?"}]}
        said = client.converse(messages=[question], **asked)["output"]["message"]
        result = {"role": "user", "content": [{"toolResult": {"toolUseId": "call_1", "content": [{"json": {"c": 4}}]}}]}
        with pytest.raises(ClientError, match="ValidationException"):
            client.converse(messages=[question, said | {"content": said["content"][1:]}, result], **asked)
        events = client.converse_stream(messages=[question, said, result], **asked)["stream"]
        deltas = [event["contentBlockDelta"]["delta"] for event in events if "contentBlockDelta" in event]
        assert deltas == [{"text": "Cold."}]


def test_anthropic_on_bedrock(tmp_path: Path) -> None:
    with strict_model(tmp_path, "bedrock-anthropic", SIGNED, CALL) as url:
        client = anthropic.AnthropicBedrock(
            base_url=url, aws_access_key="none", aws_secret_key="none", aws_region="us-east-1"
        )
        asked = {
            "model": "us.anthropic.model-v1:0",
            "max_tokens": 2048,
            "tools": [{"name": "weather", "input_schema": SCHEMA}],
            "thinking": {"type": "enabled", "budget_tokens": 1024},
        }
        question = {"role": "user", "content": "Oslo?"}
        with client.messages.stream(messages=[question], **asked) as stream:
            said = stream.get_final_message().content
        result = {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "call_1", "content": "4"}]}
        with pytest.raises(anthropic.BadRequestError, match="signed thinking") as refused:
            client.messages.create(messages=[question, {"role": "assistant", "content": said[1:]}, result], **asked)
        assert refused.value.response.headers["x-amzn-errortype"] == "ValidationException"
        messages = [question, {"role": "assistant", "content": said}, result]
        with pytest.raises(anthropic.BadRequestError, match="anthropic_version"):
            client.messages.create(messages=messages, extra_body={"anthropic_version": "2023-06-01"}, **asked)
        # The client moves the betas from their header into the body.
        answer = client.beta.messages.create(messages=messages, betas=["interleaved-thinking-2025-05-14"], **asked)
        assert answer.content[0].text == "Cold."


@pytest.mark.real_gateways
def test_codex(tmp_path):
    with strict_model(tmp_path, "openai-responses", REASONING, CALL) as url:
        (tmp_path / "config.toml").write_text(
            'model = "m"\nmodel_provider = "kit"\ncheck_for_update_on_startup = false\nanalytics.enabled = false\n'
            'features.plugins = false\notel.metrics_exporter = "none"\n'
            f'[model_providers.kit]\nname = "kit"\nbase_url = "{url}/v1"\nwire_api = "responses"\n'
        )
        words = ["exec", "--json", "--skip-git-repo-check", "--ephemeral", "-s", "read-only", "Oslo?"]
        env = {"PATH": os.environ["PATH"], "HOME": tmp_path, "CODEX_HOME": tmp_path}
        said = subprocess.check_output([CODEX, *words], cwd=tmp_path, env=env, stdin=subprocess.DEVNULL, timeout=60)
        assert b"Cold." in said
