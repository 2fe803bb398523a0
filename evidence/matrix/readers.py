"""The readers of the matrix, and the command of each one's adapter, run from `adapters/`."""

import sys
from dataclasses import dataclass
from enum import Enum

RUST_PROGRAMS = "rust/target/debug"
CLIENTS_PYTHON = "clients/.venv/bin/python"
# The call that each library's adapter makes, by the package and the way in which it is used.
CALLS = {
    "ag-ui-client": "HttpAgent.runAgent()",
    "ai-sdk interactions": "streamText()",
    "ai-sdk provider": "streamText()",
    "ai-sdk ui": "useChat()",
    "anthropic-bedrock-node": "messages.stream()",
    "anthropic-node": "messages.stream()",
    "anthropic-node beta": "beta.messages.stream()",
    "anthropic-python": "messages.stream()",
    "anthropic-python bedrock": "messages.stream()",
    "anthropic-python beta": "beta.messages.stream()",
    "async-openai": "chat().create_stream()",
    "aws-sdk-js": "ConverseStreamCommand",
    "boto3": "converse_stream()",
    "google-genai-node": "generateContentStream()",
    "google-genai-node interactions": "interactions.create({stream: true})",
    "google-genai-python": "generate_content_stream()",
    "google-genai-python interactions": "interactions.create(stream=True)",
    "langchain-anthropic": "stream()",
    "langchain-google-genai": "stream()",
    "langchain-openai": "stream()",
    "langchain-openai responses": "stream()",
    **{f"litellm {way}": "stream_chunk_builder()" for way in ("openai", "anthropic", "gemini")},
    "ollama-node": "chat({stream: true})",
    "ollama-python": "chat(stream=True)",
    "openai-node": "chat.completions.create({stream: true})",
    "openai-node helper": "chat.completions.stream()",
    "openai-node responses": "responses.stream()",
    "openai-python": "chat.completions.create(stream=True)",
    "openai-python helper": "chat.completions.stream()",
    "openai-python responses": "responses.stream()",
    **{f"pydantic-ai {way}": "model_request_stream()" for way in ("openai", "responses", "anthropic", "google")},
    "workers-ai-provider": "doStream()",
}
MODEL_DIALECTS = ["openai-chat", "openai-responses", "anthropic", "gemini"]


class Kind(Enum):
    SDK = "SDKs and parsers"
    FRAMEWORK = "Frameworks"
    AGENT = "Coding agents"
    LOOP = "Tool loops"
    SOCKET = "On a WebSocket"
    # The only kind whose versions are not pinned.
    PLATFORM = "The browser and the templates"


@dataclass(frozen=True)
class Reader:
    name: str
    kind: Kind
    command: tuple[str, ...]


def sdk(name: str, script: str, *words: str) -> Reader:
    interpreter = sys.executable if script.endswith(".py") else "node"
    return Reader(name, Kind.SDK, (interpreter, script, *words))


def crate(name: str) -> Reader:
    return Reader(name, Kind.SDK, (f"{RUST_PROGRAMS}/{name}",))


def framework(name: str, script: str, dialects: list[str]) -> list[Reader]:
    return [Reader(f"{name}-{each}", Kind.FRAMEWORK, (CLIENTS_PYTHON, script, each)) for each in dialects]


def loop(name: str, script: str, dialects: list[str]) -> list[Reader]:
    interpreter = CLIENTS_PYTHON if script.endswith(".py") else "node"
    return [Reader(f"loop-{name}-{each}", Kind.LOOP, (interpreter, script, each)) for each in dialects]


READERS = [
    sdk("openai-python", "openai-python/adapter.py"),
    sdk("openai-python-helper", "openai-python/adapter.py", "helper"),
    sdk("openai-node-6", "openai-node/adapter.mjs"),
    sdk("openai-node-6-helper", "openai-node/adapter.mjs", "helper"),
    sdk("openai-node-7", "openai-node/adapter.mjs", "7"),
    sdk("openai-node-7-helper", "openai-node/adapter.mjs", "helper", "7"),
    sdk("ai-sdk-6-provider", "ai-sdk/provider.mjs"),
    crate("async-openai"),
    sdk("openai-python-responses", "openai-python/responses.py"),
    sdk("openai-node-6-responses", "openai-node/responses.mjs"),
    sdk("openai-node-7-responses", "openai-node/responses.mjs", "7"),
    sdk("anthropic-python", "anthropic-python/adapter.py"),
    sdk("anthropic-python-beta", "anthropic-python/adapter.py", "beta"),
    sdk("anthropic-node", "anthropic-node/adapter.mjs"),
    sdk("anthropic-node-beta", "anthropic-node/adapter.mjs", "beta"),
    sdk("google-genai-python", "google-genai-python/adapter.py"),
    sdk("google-genai-node", "google-genai-node/adapter.mjs"),
    sdk("google-genai-python-interactions", "google-genai-python/interactions.py"),
    sdk("google-genai-node-interactions", "google-genai-node/interactions.mjs"),
    sdk("ai-sdk-7-interactions", "ai-sdk/interactions.mjs"),
    sdk("ollama-python", "ollama-python/adapter.py"),
    sdk("ollama-node", "ollama-node/adapter.mjs"),
    sdk("boto3", "bedrock-python/adapter.py"),
    sdk("aws-sdk-js", "bedrock-node/adapter.mjs"),
    sdk("anthropic-python-bedrock", "anthropic-python/adapter.py", "bedrock"),
    sdk("anthropic-node-bedrock", "anthropic-node/adapter.mjs", "bedrock"),
    sdk("workers-ai-provider-3", "workers-ai-provider/adapter.mjs"),
    sdk("workers-ai-provider-4", "workers-ai-provider/adapter.mjs", "4"),
    sdk("ai-sdk-6-ui", "ai-sdk/ui.mjs"),
    sdk("ai-sdk-7-ui", "ai-sdk/ui.mjs", "7"),
    sdk("ag-ui-client", "ag-ui-client/adapter.mjs"),
    sdk("httpx-sse", "httpx-sse/adapter.py"),
    sdk("eventsource-parser", "eventsource-parser/adapter.mjs"),
    crate("eventsource-stream"),
    crate("sse-core"),
    *framework("langchain", "clients/langchain_models.py", MODEL_DIALECTS),
    *framework("litellm", "clients/litellm_sdk.py", ["openai-chat", "anthropic", "gemini"]),
    *framework("pydantic-ai", "clients/pydantic_models.py", MODEL_DIALECTS),
    *loop("ai-sdk", "loops/ai-sdk.mjs", [*MODEL_DIALECTS, "gemini-interactions", "workers-ai"]),
    *loop("openai-node", "loops/openai.mjs", ["openai-chat"]),
    *loop("anthropic-node", "loops/anthropic.mjs", ["anthropic"]),
    *loop("anthropic-python", "clients/loop_anthropic.py", ["anthropic"]),
    *loop("google-genai-node", "loops/google.mjs", ["gemini"]),
    *loop("google-genai-python", "clients/loop_google.py", ["gemini"]),
    *loop("openai-agents", "clients/loop_openai_agents.py", ["openai-chat", "openai-responses"]),
    *loop("langchain", "clients/loop_langchain.py", MODEL_DIALECTS),
    *loop("pydantic-ai", "clients/loop_pydantic.py", [*MODEL_DIALECTS, "bedrock"]),
    Reader("claude-code", Kind.AGENT, (sys.executable, "clients/claude_code.py")),
    Reader("codex-cli", Kind.AGENT, (sys.executable, "clients/codex.py")),
    Reader("gemini-cli", Kind.AGENT, (sys.executable, "clients/gemini_cli.py")),
    Reader("opencode", Kind.AGENT, (sys.executable, "clients/opencode.py")),
    Reader("openai-python-socket", Kind.SOCKET, (sys.executable, "openai-python/responses.py", "socket")),
    Reader("codex-cli-socket", Kind.SOCKET, (sys.executable, "clients/codex.py", "socket")),
    Reader("chromium", Kind.PLATFORM, ("node", "chromium/adapter.mjs")),
    Reader("go", Kind.PLATFORM, ("go", "run", "go/adapter.go")),
    Reader("java", Kind.PLATFORM, ("java", "java/Adapter.java")),
]
