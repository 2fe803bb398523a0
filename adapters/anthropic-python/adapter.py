"""The `anthropic` SDK, through `messages.stream()` or, with `beta`, `beta.messages.stream()`.

With `bedrock`, the client is `AnthropicBedrock`.
"""

import json
import sys
from typing import Any

import anthropic

BETA = "beta" in sys.argv
BEDROCK = "bedrock" in sys.argv
Client = anthropic.Anthropic | anthropic.AnthropicBedrock


def signature_of(block: Any) -> Any:
    return block.data if block.type == "redacted_thinking" else getattr(block, "signature", None)


def make_client(url: str) -> Client:
    if not BEDROCK:
        return anthropic.Anthropic(base_url=url, api_key="none", max_retries=0)
    # Given its keys and its region, the client does not look for them elsewhere.
    return anthropic.AnthropicBedrock(
        base_url=url, aws_access_key="none", aws_secret_key="none", aws_region="us-east-1", max_retries=0
    )


def read(client: Client, leave_early: bool) -> dict[str, Any]:
    messages: Any = client.beta.messages if BETA else client.messages
    with messages.stream(model="demo", max_tokens=64, messages=[{"role": "user", "content": "Hello"}]) as stream:
        if leave_early:
            return {"text": next(stream.text_stream)}
        message = stream.get_final_message()
    usage, blocks = message.usage, message.content
    cached = (usage.cache_read_input_tokens or 0) + (usage.cache_creation_input_tokens or 0)
    return {
        "text": "".join(block.text for block in blocks if block.type == "text"),
        "reasoning": "".join(block.thinking for block in blocks if block.type == "thinking"),
        "tool_calls": [{"id": b.id, "name": b.name, "input": b.input} for b in blocks if b.type == "tool_use"],
        "signatures": [signature for signature in map(signature_of, blocks) if signature],
        "finish_raw": message.stop_reason,
        "usage": {"input_tokens": usage.input_tokens + cached, "output_tokens": usage.output_tokens},
    }


name = " ".join(["anthropic-python", *["bedrock"] * BEDROCK, *["beta"] * BETA])
dialect = "bedrock-anthropic" if BEDROCK else "anthropic"
hello = {"protocol": 1, "name": name, "version": anthropic.__version__, "input": "url"}
reports = ["text", "reasoning", "tool_calls", "signatures", "finish", "usage", "error", *["text.withdrawn"] * BETA]
print(json.dumps({**hello, "dialects": [dialect], "reports": reports, "leaves_early": True}), flush=True)
base = make_client("http://127.0.0.1")
for request in map(json.loads, sys.stdin):
    try:
        turn = {"outcome": "complete", **read(base.copy(base_url=request["url"]), "leave_early" in request)}
    except anthropic.APIStatusError as error:
        # Bedrock names a refusal in a header.
        turn = {"outcome": "error", "error": {"code": error.type or error.response.headers.get("x-amzn-errortype")}}
    except Exception as error:
        print(repr(error), file=sys.stderr)
        turn = {"outcome": "broken"}
    print(json.dumps({"id": request["id"], "transcript": turn}), flush=True)
