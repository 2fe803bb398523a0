"""Running the kit, and the real programs that it is tried on."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
SHARED = ROOT.parent / "shared"
KIT = os.environ.get("STREAMCERT", str(ROOT / "target/debug/streamcert"))


class Run:
    """One run of the kit, with its JSON report."""

    def __init__(self, command, *words, **options):
        words = [KIT, command, "--format", "json", *map(str, words)]
        done = subprocess.run(words, capture_output=True, text=True, timeout=600, **{"cwd": HERE, **options})
        self.status, self.stdout, self.stderr = done.returncode, done.stdout, done.stderr
        self.report = json.loads(done.stdout or '{"cases": []}')
        self.cases = {case["id"]: case for case in self.report["cases"]}

    def having(self, *verdicts):
        return {name for name, case in self.cases.items() if case["verdict"] in verdicts}

    def findings(self, name=None):
        return [f for case in self.cases.values() if name in (None, case["id"]) for f in case["findings"]]

    def rules(self, name=None, severity=None):
        return {finding["rule"] for finding in self.findings(name) if severity in (None, finding["severity"])}

    def __repr__(self):
        told = [
            (name, c["verdict"], c.get("reason"), c["findings"])
            for name, c in self.cases.items()
            if c["verdict"] != "pass"
        ]
        return f"exit {self.status}: {self.stderr} {told}"


def adapter(path, *words):
    """The words after `reader` that run one of the adapters."""
    return ["--", sys.executable if path.endswith(".py") else "node", ROOT / "adapters" / path, *words]


def free_port():
    """A port to listen on. It is left in TIME_WAIT, so that for a minute no one who asks for any port is given it."""
    with socket.create_server(("127.0.0.1", 0)) as listener, socket.create_connection(listener.getsockname()):
        listener.accept()[0].close()
        return listener.getsockname()[1]


@contextmanager
def listening(port, *words, **options):
    """Runs a program until the block ends, which starts once it listens on `port`."""
    process = subprocess.Popen(list(map(str, words)), start_new_session=True, **options)
    try:
        for _ in range(2400):
            assert process.poll() is None, f"{words[0]} ended"
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                break
            time.sleep(0.05)
        yield f"http://127.0.0.1:{port}"
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
