"""Real frameworks with formats of their own.

FRAMEWORKS_PYTHON has LangServe and Agno, and EXAMPLES_PYTHON has ADK and the SDKs of A2A and Cohere.
"""

import os
import subprocess
import sys
from contextlib import contextmanager
from typing import NamedTuple

from kit import HERE, ROOT, free_port, listening

FRAMEWORKS_PYTHON = os.environ.get("FRAMEWORKS_PYTHON", sys.executable)
EXAMPLES_PYTHON = os.environ.get("EXAMPLES_PYTHON", sys.executable)
COMMANDS = {
    "langserve": [FRAMEWORKS_PYTHON, HERE / "mocks/langserve_backend.py"],
    "agno": [FRAMEWORKS_PYTHON, HERE / "mocks/agno_backend.py"],
    "adk": [EXAMPLES_PYTHON, HERE / "mocks/adk_backend.py"],
    "ai-sdk-4": ["node", ROOT / "adapters/examples/ai-sdk-4-server.mjs"],
}
WEATHER_TOOL = '[app]\ntool = { name = "get_weather", input = { city = "Oslo" } }'


class Backend(NamedTuple):
    url: str
    upstream: int


@contextmanager
def backend(name):
    port, upstream = free_port(), free_port()
    env = {**os.environ, "AGNO_TELEMETRY": "false", "LANGSMITH_TRACING": "false"}
    with listening(port, *COMMANDS[name], port, upstream, env=env, stderr=subprocess.DEVNULL) as url:
        yield Backend(url, upstream)
