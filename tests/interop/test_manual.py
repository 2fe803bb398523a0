"""The commands that the README and the guides show do what they say, and the manual's links lead somewhere."""

import os
import re
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import yaml
from kit import KIT, ROOT, free_port, listening
from mocks.apps import Acme
from mocks.httpd import serving
from mocks.model import Model
from mocks.nxgt import Nxgt
from mocks.proxy import Proxy
from mocks.socket_proxy import socket_proxy

GUIDES = [
    "README.md",
    "docs/clients.md",
    "docs/server-authors.md",
    "docs/sdk-authors.md",
    "docs/ci.md",
    "docs/captures.md",
    "docs/scripted-model.md",
    "docs/websocket.md",
]
OWN_DIALECT = "docs/own-dialect.md"
BASH = ["bash", "-e", "-o", "pipefail", "-c"]


@pytest.fixture
def place(tmp_path):
    """Where a user runs the commands: a folder with the checkout's data, and the kit on the PATH."""
    for name in ("adapters", "fixtures"):
        (tmp_path / name).symlink_to(ROOT / name)
    path = os.pathsep.join([str(Path(KIT).parent), str(Path(sys.executable).parent), os.environ["PATH"]])
    return {"cwd": tmp_path, "env": {**os.environ, "PATH": path, "NO_PROXY": "127.0.0.1"}}


@pytest.mark.parametrize("page", GUIDES)
def test_the_commands_of_a_guide_run(page, place):
    with ExitStack() as running:
        # The guides' ports stand for the reader's own servers, and for the kit's.
        ports = {port: str(free_port()) for port in ("9000", "9001", "9002", "9003", "8787", "8788")}
        for port, handler in (("8000", Model), ("4000", Proxy), ("3000", Nxgt)):
            url = running.enter_context(serving(handler, upstream=f"127.0.0.1:{ports['9000']}"))
            ports[port] = url.rpartition(":")[2]
        ports["4001"] = str(urlsplit(running.enter_context(socket_proxy(ports["9000"]))).port)
        run_commands((ROOT / page).read_text(), ports, place, running)


def test_the_guide_to_a_dialect_of_ones_own_leads_from_a_capture_to_a_verdict(place):
    before, after = (ROOT / OWN_DIALECT).read_text().split("**4. ")
    with ExitStack() as running:
        model, upstream = running.enter_context(serving(Model)).removeprefix("http://"), str(free_port())
        for text, behind in ((before, model), (after, f"127.0.0.1:{upstream}")):
            url = running.enter_context(serving(Acme, upstream=behind))
            printed = run_commands(text, {"5000": url.rpartition(":")[2], "9000": upstream}, place, running)
    assert re.search(r"^```text\n(.*?)^```", after, re.M | re.S)[1] in printed
    assert 'text = "/text"' in (place["cwd"] / "draft.toml").read_text()


def run_commands(text, ports, place, running):
    """Writes the files of a page and runs its commands, with other ports. Gives what they printed.

    A `text output` block shows what the `sh` block before it prints.
    """
    text = re.sub(rf"\b({'|'.join(ports)})\b", lambda port: ports[port[0]], text)
    for name, content in re.findall(r'^```\w+ title="(.+?)"\n(.*?)^```', text, re.M | re.S):
        (place["cwd"] / name).write_text(content)
    printed, latest = "", ""
    for kind, block in re.findall(r"^```(sh|text output)\n(.*?)^```", text, re.M | re.S):
        if kind == "sh":
            latest = run_block(block, place, running)
            printed += latest
        else:
            assert_shown(block, latest)
    assert printed
    return printed


def assert_shown(shown, printed):
    """All that is shown was printed, in that order. `…` stands for what was left out, and line breaks may differ."""
    rest = " ".join(printed.split())
    for piece in shown.split("…"):
        piece = " ".join(piece.split())
        assert piece in rest, f"{piece}\nis not in\n{printed}"
        rest = rest[rest.index(piece) + len(piece) :]


def run_block(block, place, running):
    builds = (ROOT / ".ci/run").read_text() + (ROOT / ".ci/packages").read_text()
    printed = ""
    for command, _, comment in (line.partition("  # ") for line in block.splitlines()):
        if command.startswith(("cargo", "maturin")):
            assert command.strip() in builds
        elif command.endswith("&"):
            port = int(re.search(r"--listen (\d+)", command)[1])
            running.enter_context(listening(port, *BASH, command[:-1], **place))
        else:
            done = subprocess.run([*BASH, command], capture_output=True, text=True, timeout=300, **place)
            assert done.returncode == comment.endswith("exits with 1"), f"{command}\n{done.stdout}{done.stderr}"
            printed += done.stdout
    return printed


@pytest.mark.parametrize(("capture", "status"), [("text", 0), ("text.done-missing", 1)])
def test_the_action_reports_and_keeps_the_exit_status(place, capture, status):
    script = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"][-1]["run"]
    place["env"].update(STREAMCERT_COMMAND="check", STREAMCERT_REPORTS="out", GITHUB_STEP_SUMMARY="summary")
    place["env"].update(STREAMCERT_ARGS='--name "my app"\n"$CAPTURE"\n', CAPTURE=f"fixtures/openai-chat/{capture}.sse")
    done = subprocess.run([*BASH, script], capture_output=True, text=True, **place)
    assert (done.returncode, "\n::error file=fixtures/" in done.stdout) == (status, bool(status)), done
    assert "my app" in (place["cwd"] / "summary").read_text()
    assert sorted(os.listdir(place["cwd"] / "out")) == ["junit.xml", "report.html", "report.json", "report.md"]


@pytest.mark.parametrize(("ref", "installed"), [("v1", "from the release"), ("main", "from cargo"), ("", "from cargo")])
def test_the_action_takes_a_built_binary_if_there_is_one(tmp_path, ref, installed):
    script = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"][0]["run"]
    release = tmp_path / "own/kit/releases/download/v1"
    release.mkdir(parents=True)
    (release / "streamcert").write_text("from the release")
    subprocess.run(["tar", "-czf", "streamcert-Linux-X64.tar.gz", "streamcert"], cwd=release, check=True)
    env = {"PATH": os.defpath, "GITHUB_SERVER_URL": tmp_path.as_uri(), "GITHUB_PATH": tmp_path / "path"}
    env.update(RUNNER_TEMP=tmp_path, RUNNER_OS="Linux", RUNNER_ARCH="X64")
    env.update(STREAMCERT_REPOSITORY="own/kit", STREAMCERT_REF=ref)
    cargo = 'cargo() { printf "from cargo" > "${@: -1}/bin/streamcert"; }\n'
    subprocess.run([*BASH, cargo + script], env=env, check=True)
    assert Path((tmp_path / "path").read_text().strip(), "streamcert").read_text() == installed


def test_every_link_leads_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]:
        for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
            if path.startswith("https://"):
                continue
            target = page.parent / path if path else page
            assert target.exists(), f"{page}: {path}"
            heading = anchor.replace("-", "[- ]")
            assert not anchor or re.search(rf"^#+ {heading}$", target.read_text(), re.M | re.I), f"{page}: {anchor}"
