"""Where a coding agent runs: an empty folder, an empty home, and no way out but the relay."""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from relay import Relay

MODULES = Path(__file__).resolve().parent / "node_modules"


def version_of(package: str) -> str:
    return str(json.loads((MODULES / package / "package.json").read_text())["version"])


@dataclass(frozen=True)
class Sandbox:
    home: Path
    folder: Path
    relay: Relay

    def write(self, name: str, content: str) -> None:
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content)

    @contextmanager
    def running(self, command: list[str], variables: dict[str, str]) -> Iterator[subprocess.Popen[str]]:
        """None of the user's variables reach the agent, so neither do their keys and settings."""
        environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.home),
            "TMPDIR": str(self.home / "tmp"),
            "HTTP_PROXY": self.relay.url,
            "HTTPS_PROXY": self.relay.url,
            "NO_PROXY": "127.0.0.1",
            "DO_NOT_TRACK": "1",
            **variables,
        }
        program, *words = command
        pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
        with subprocess.Popen([MODULES / ".bin" / program, *words], cwd=self.folder, env=environment, **pipes) as agent:
            try:
                yield agent
            finally:
                agent.terminate()


@contextmanager
def sandbox() -> Iterator[Sandbox]:
    with tempfile.TemporaryDirectory(prefix="streamcert-agent-", ignore_cleanup_errors=True) as root:
        box = Sandbox(Path(root, "home"), Path(root, "empty"), Relay())
        (box.home / "tmp").mkdir(parents=True)
        box.folder.mkdir()
        yield box
