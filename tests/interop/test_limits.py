"""Whatever a server or an adapter sends, the kit stays within 512 MiB and names the limit that was passed."""

import asyncio
import json
import resource
import secrets
import subprocess
import sys
import urllib.request

import pytest
from kit import KIT, ROOT, Run, free_port, listening
from mocks.httpd import serving
from mocks.model import Hostile

CAPPED = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_AS, (512 << 20, 512 << 20))}


@pytest.mark.parametrize(
    ("fault", "limit"),
    [("endless-line", "line"), ("endless-event", "event"), ("endless-comments", "event"), ("gzip-bomb", "line")],
)
def test_a_flood_from_a_server(fault, limit):
    with serving(Hostile, fault) as url:
        run = Run("server", url, "-m", "m", "--case", "text", "--case", "usage*", "--case", "concurrent*", **CAPPED)
    assert run.status == 1, run
    assert any(f"`{limit}` limit" in finding["message"] for finding in run.findings("text")), run


def test_a_server_that_drips():
    with serving(Hostile, "drip") as url:
        run = Run("server", url, "-m", "m", "--limit", "total=3s", **CAPPED)
    assert run.status == 2
    assert "`total` limit" in run.stderr


@pytest.mark.parametrize(
    ("piece", "limit"), [("'x' * 65536", "line"), (r"'data: x\n' * 8192", "event"), (r"': x\n\n' * 8192", "event")]
)
def test_an_endless_pipe(piece, limit):
    writing = [sys.executable, "-c", f"for _ in range(99999): print({piece}, end='')"]
    with subprocess.Popen(writing, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as writer:
        run = Run("check", "-", stdin=writer.stdout, **CAPPED)
    assert run.status == 2
    assert f"`{limit}` limit" in run.stderr


def test_a_huge_tool_index_and_an_image_of_several_megabytes():
    body = (ROOT / "fixtures/openai-chat/tool-call.sse").read_text()
    run = Run(
        "check", "-", input=body.replace('"tool_calls":[{"index":0', '"tool_calls":[{"index":4000000000'), **CAPPED
    )
    assert run.rules() == {"openai-chat/tool-call-index-gap"}
    assert (
        Run("check", "-", input=body.replace('"model"', f'"image":"{"A" * 9_000_000}","model"'), **CAPPED).status == 0
    )


def test_kept_requests_that_are_many_small_values(tmp_path):
    (tmp_path / "script.json").write_text('{"parts": [{"text": ["Hi"]}]}')
    body, port = json.dumps({"values": [0] * 400_000}).encode(), free_port()
    fetch = urllib.request.build_opener(urllib.request.ProxyHandler({})).open
    with listening(port, KIT, "serve", "--listen", port, "--scenario", tmp_path / "script.json", **CAPPED) as url:
        for _ in range(16):
            assert b"Hi" in fetch(f"{url}/v1/chat/completions", body).read()
        assert len(json.load(fetch(f"{url}/_streamcert/requests"))) == 16


def test_a_har_with_a_token_in_each_entry(tmp_path):
    content = {"mimeType": "text/event-stream", "text": (ROOT / "fixtures/openai-chat/text.sse").read_text()}
    entries = [
        {
            "request": {"headers": [{"name": "authorization", "value": f"Bearer {secrets.token_urlsafe(600)}"}]},
            "response": {"status": 200, "content": content},
        }
        for _ in range(4500)
    ]
    (tmp_path / "a.har").write_text(json.dumps({"log": {"entries": entries}}))
    run = Run("check", tmp_path / "a.har", **CAPPED)
    assert (run.status, len(run.having("pass"))) == (0, 4500)


@pytest.mark.parametrize("flood", ["'x' * 65536", r"'noise\n' * 8192"])
def test_an_adapter_that_floods(flood):
    hello = json.dumps({"protocol": 1, "name": "flood", "dialects": ["sse"], "input": "chunks", "reports": ["events"]})
    program = f"print({hello!r}, flush=True)\ninput()\nfor _ in range(99999): print({flood}, end='')"
    run = Run("reader", "--case", "events", "--case", "events.bom", "--", sys.executable, "-c", program, **CAPPED)
    assert [(case["result"], "past the limit" in case["reason"]) for case in run.cases.values()] == [
        ("crash", True)
    ] * 2


def test_serve_holds_5000_streams_apart(tmp_path):
    cases = {
        name: (ROOT / f"fixtures/openai-chat/{name}.sse").read_bytes() for name in ("text", "unicode", "tool-call")
    }
    names = [*cases] * 1667
    resource.setrlimit(resource.RLIMIT_NOFILE, (6000, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))

    async def hold(port, name):
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        writer.write(f"GET /openai-chat/{name} HTTP/1.0\r\n\r\n".encode())
        return reader, writer, (await reader.readuntil(b"data: [DONE]\n\n")).partition(b"\r\n\r\n")[2]

    async def hold_all(port):
        held = await asyncio.wait_for(asyncio.gather(*(hold(port, name) for name in names)), 50)
        assert [body for _, _, body in held] == [cases[name] for name in names]
        assert not any(reader.at_eof() for reader, _, _ in held), "all are open at once"
        for _, writer, _ in held:
            writer.close()

    for name, body in cases.items():
        fixture = json.loads((ROOT / f"fixtures/openai-chat/{name}.json").read_text())
        (tmp_path / f"{name}.sse").write_bytes(body)
        (tmp_path / f"{name}.json").write_text(json.dumps({**fixture, "ending": "hold", "splits": [100, 200, 300]}))
    port = free_port()
    with listening(port, KIT, "serve", "--listen", port, "--fixtures", tmp_path, **CAPPED):
        asyncio.run(hold_all(port))
