"""LiteLLM's `completion(stream=True)`, with the chunks put together by its `stream_chunk_builder`.

python litellm_sdk.py openai-chat|anthropic|gemini
"""

import os
import sys
from importlib.metadata import version
from typing import Any

from protocol import Turn, broken, serve

# Without this, importing it fetches a list of prices.
os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"
import litellm

DIALECT = sys.argv[1]
PROVIDER = DIALECT.removesuffix("-chat")
litellm.suppress_debug_info = True


def signatures(message: Any) -> list[str]:
    blocks = getattr(message, "thinking_blocks", None) or []
    found = [block.get("signature") or block.get("data") for block in blocks]
    # Gemini's are kept apart, and those of its thoughts in both places.
    found += (message.provider_specific_fields or {}).get("thought_signatures") or []
    return list(dict.fromkeys(filter(None, found)))


def read(url: str) -> Turn:
    messages = [{"role": "user", "content": "Hello"}]
    options: dict[str, Any] = {"api_base": url, "api_key": "none", "max_retries": 0, "max_tokens": 64}
    try:
        chunks = list(litellm.completion(f"{PROVIDER}/demo", messages, stream=True, **options))
        response: Any = litellm.stream_chunk_builder(chunks, messages)
    except Exception as error:
        return broken(repr(error))
    if response is None:
        return broken("it gives no response")
    message = response.choices[0].message
    return {
        "outcome": "complete",
        "text": message.content,
        "reasoning": getattr(message, "reasoning_content", None),
        "tool_calls": [
            {"id": call.id, "name": call.function.name, "arguments": call.function.arguments}
            for call in message.tool_calls or []
        ],
        "signatures": signatures(message),
    }


# It counts tokens itself when a stream has no usage, so its usage says nothing of its reading.
reports = ["text", "reasoning", "tool_calls"]
if DIALECT != "openai-chat":
    reports.append("signatures")
serve(f"litellm {PROVIDER}", version("litellm"), DIALECT, reports, read)
