"""Print the JSON Schema of a dialect's events, from the types of its official Python SDK."""

import json
import sys
from typing import Any

from anthropic.types.beta import BetaRawMessageStreamEvent
from google.genai.interactions import InteractionSSEEvent
from google.genai.types import GenerateContentResponse
from ollama import ChatResponse
from openai.types.chat import ChatCompletionChunk
from openai.types.responses import ResponseStreamEvent
from pydantic import TypeAdapter

Schema = dict[str, Any]
STRING = {"type": "string"}
INTEGER = {"type": "integer"}


def record(**members: Schema) -> Schema:
    return {"type": "object", "properties": members}


def beside(schema: Schema, *others: Schema) -> Schema:
    """Adds the events that an SDK reads before it applies its types."""
    definitions = schema.pop("$defs")
    return {"$defs": definitions, "anyOf": [schema, *others]}


def chat() -> Schema:
    error = record(error=record(message=STRING, type=STRING, code=STRING, param=STRING))
    return beside(ChatCompletionChunk.model_json_schema(), error)


def responses() -> Schema:
    return TypeAdapter(ResponseStreamEvent).json_schema()


def anthropic() -> Schema:
    error = record(type={"const": "error"}, error=record(type=STRING, message=STRING))
    return beside(TypeAdapter(BetaRawMessageStreamEvent).json_schema(), error, record(type={"const": "ping"}))


def gemini() -> Schema:
    schema = GenerateContentResponse.model_json_schema()
    for never_sent in ("sdkHttpResponse", "automaticFunctionCallingHistory", "parsed"):
        del schema["properties"][never_sent]
    return beside(schema, record(error=record(code=INTEGER, message=STRING, status=STRING)))


def is_unknown(branch: Any) -> bool:
    """Google's SDK wraps what it does not know in types of its own, which no server sends."""
    return isinstance(branch, dict) and branch.get("$ref", "").startswith("#/$defs/Unknown")


def without_unknown(value: Any) -> Any:
    if isinstance(value, list):
        return [without_unknown(each) for each in value if not is_unknown(each)]
    if isinstance(value, dict):
        return {name: without_unknown(each) for name, each in value.items()}
    return value


def gemini_interactions() -> Schema:
    schema: Schema = without_unknown(TypeAdapter(InteractionSSEEvent).json_schema())
    return schema


def ollama() -> Schema:
    schema = ChatResponse.model_json_schema()
    # Only a request has images, and their type is of files to be read.
    del schema["$defs"]["Message"]["properties"]["images"]
    return beside(schema, record(error=STRING))


def workers_ai() -> Schema:
    """Cloudflare's reader declares no types. These are the members that its code looks at."""
    function = record(name=STRING, arguments=STRING)
    call = record(index=INTEGER, id=STRING, function=function, name=STRING, arguments=STRING)
    calls = {"type": "array", "items": call}
    delta = record(content=STRING, reasoning_content=STRING, reasoning=STRING, tool_calls=calls)
    details = record(cached_tokens=INTEGER)
    return record(
        response=STRING,
        tool_calls=calls,
        finish_reason=STRING,
        choices={"type": "array", "items": record(delta=delta, finish_reason=STRING)},
        usage=record(prompt_tokens=INTEGER, completion_tokens=INTEGER, prompt_tokens_details=details),
    )


SCHEMAS = {
    "openai-chat": chat,
    "openai-responses": responses,
    "anthropic": anthropic,
    "gemini": gemini,
    "gemini-interactions": gemini_interactions,
    "ollama": ollama,
    "workers-ai": workers_ai,
}
print(json.dumps(SCHEMAS[sys.argv[1]]()))
