"""Each dialect's official readers, their types, and its real writers."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import written_ag_ui
import written_anthropic
import written_bedrock
import written_chat
import written_gemini
import written_gemini_interactions
import written_ollama
import written_responses
import written_vercel_ui
from programs import Program
from readings import Reader
from seeds import Seed
from shapes import Shape
from wires import EVENT_STREAM, NDJSON, SSE, Wire


@dataclass(frozen=True)
class Dialect:
    id: str
    readers: list[Reader]
    # Prints the JSON Schema of an event.
    types: Program
    write_seeds: Callable[[Shape], Iterator[Seed]]
    # How often each kind of change is made. Dialects with few members can afford more.
    times: int
    writers: list[Program] = field(default_factory=list)
    wire: Wire = SSE


def openai_readers(api: str, way: str) -> list[Reader]:
    return [
        Reader("openai-python", way, Program("readers/openai_python.py", "openai", (api,))),
        Reader("openai-node", way, Program("readers/openai.mjs", "node_modules/openai", (api, "6"))),
        Reader("openai-node", way, Program("readers/openai.mjs", "node_modules/openai-7", (api, "7"))),
    ]


ANTHROPIC_NODE = "node_modules/@anthropic-ai/sdk"
WORKERS_AI = "node_modules/workers-ai-provider"
AG_UI = "node_modules/@ag-ui/client"

DIALECTS = [
    Dialect(
        "openai-chat",
        openai_readers("chat", "helper"),
        Program("python_types.py", "openai", ("openai-chat",)),
        written_chat.chat_seeds,
        times=3,
    ),
    Dialect(
        "openai-responses",
        openai_readers("responses", "responses"),
        Program("python_types.py", "openai", ("openai-responses",)),
        written_responses.seeds,
        times=1,
    ),
    Dialect(
        "anthropic",
        [
            Reader("anthropic-python", "", Program("readers/anthropic_python.py", "anthropic")),
            Reader("anthropic-python", "beta", Program("readers/anthropic_python.py", "anthropic", ("beta",))),
            Reader("anthropic-node", "", Program("readers/anthropic.mjs", ANTHROPIC_NODE)),
            Reader("anthropic-node", "beta", Program("readers/anthropic.mjs", ANTHROPIC_NODE, ("beta",))),
        ],
        Program("python_types.py", "anthropic", ("anthropic",)),
        written_anthropic.seeds,
        times=1,
    ),
    Dialect(
        "gemini",
        [
            Reader("google-genai-python", "", Program("readers/gemini_python.py", "google-genai")),
            Reader("google-genai-node", "", Program("readers/gemini.mjs", "node_modules/@google/genai")),
        ],
        Program("python_types.py", "google-genai", ("gemini",)),
        written_gemini.seeds,
        times=2,
    ),
    Dialect(
        "gemini-interactions",
        [
            Reader(
                "google-genai-python", "interactions", Program("readers/gemini_interactions_python.py", "google-genai")
            ),
            Reader(
                "google-genai-node",
                "interactions",
                Program("readers/gemini-interactions.mjs", "node_modules/@google/genai"),
            ),
        ],
        Program("python_types.py", "google-genai", ("gemini-interactions",)),
        written_gemini_interactions.seeds,
        times=1,
    ),
    Dialect(
        "ollama",
        [
            Reader("ollama-python", "", Program("readers/ollama_python.py", "ollama")),
            Reader("ollama-node", "", Program("readers/ollama.mjs", "node_modules/ollama")),
        ],
        Program("python_types.py", "ollama", ("ollama",)),
        written_ollama.seeds,
        times=3,
        wire=NDJSON,
    ),
    Dialect(
        "bedrock",
        [
            Reader("boto3", "", Program("readers/bedrock_python.py", "boto3")),
            Reader("aws-sdk-js", "", Program("readers/bedrock.mjs", "node_modules/@aws-sdk/client-bedrock-runtime")),
        ],
        Program("botocore_types.py", "botocore"),
        written_bedrock.seeds,
        times=3,
        wire=EVENT_STREAM,
    ),
    Dialect(
        "workers-ai",
        [
            Reader("workers-ai-provider", "", Program("readers/workers-ai.mjs", WORKERS_AI, ("3",))),
            Reader(
                "workers-ai-provider",
                "",
                Program("readers/workers-ai.mjs", f"workers-ai-provider-4/{WORKERS_AI}", ("4",)),
            ),
        ],
        Program("python_types.py", "openai", ("workers-ai",)),
        written_chat.workers_ai_seeds,
        times=3,
    ),
    Dialect(
        "vercel-ui",
        [
            Reader("ai-sdk", "ui", Program("readers/vercel-ui.mjs", "node_modules/ai", ("6",))),
            Reader("ai-sdk", "ui", Program("readers/vercel-ui.mjs", "node_modules/ai-7", ("7",))),
        ],
        Program("node-types.mjs", "node_modules/ai-7", ("vercel-ui",)),
        written_vercel_ui.seeds,
        times=3,
        writers=[Program("../writers/ai-sdk.mjs", "node_modules/ai-7")],
    ),
    Dialect(
        "ag-ui",
        [Reader("ag-ui-client", "", Program("readers/ag-ui.mjs", AG_UI))],
        Program("node-types.mjs", AG_UI, ("ag-ui",)),
        written_ag_ui.seeds,
        times=2,
        writers=[Program("../writers/ag-ui.mjs", "node_modules/@ag-ui/encoder")],
    ),
]
