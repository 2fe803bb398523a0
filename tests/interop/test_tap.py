"""`tap` reaches its target in each way that `server` does: over TLS, through a tunnel, and in HTTP/2."""

import http.client
import json
import socket
import ssl
import threading
from contextlib import closing, suppress

import pytest
import trustme
from kit import KIT, ROOT, free_port, listening
from mocks.httpd import Handler, serving
from mocks.model import Model

STREAM = ROOT / "fixtures/openai-chat/text.sse"
HTTP2_SERVER = """
const [port, stream, pem] = process.argv.slice(1), http2 = require("http2"), { readFileSync } = require("fs");
const key = pem && readFileSync(pem);
const server = key ? http2.createSecureServer({ key, cert: key }) : http2.createServer();
server.on("request", (request, response) => request.resume().on("end", () => {
  response.writeHead(200, { "content-type": "text/event-stream" }).end(readFileSync(stream));
})).listen(port, "127.0.0.1");
"""


class Tunnel(Handler):
    def do_CONNECT(self):
        self.close_connection = True
        self.server.state["seen"].append((self.path, self.headers["proxy-authorization"]))
        with socket.create_connection(("127.0.0.1", int(self.path.split(":")[1]))) as far:
            self.head(200, [])
            threading.Thread(target=copy, args=(self.connection, far), daemon=True).start()
            copy(far, self.connection)


def copy(source, sink):
    with suppress(OSError):
        while piece := source.recv(65536):
            sink.sendall(piece)


def through_tap(target, *words):
    port = free_port()
    body = json.dumps({"max_tokens": 9, "stream": True, "messages": [{"role": "user", "content": "Hello"}]})
    with (
        listening(port, KIT, "tap", target, "--listen", port, *words),
        closing(http.client.HTTPConnection("127.0.0.1", port, timeout=30)) as client,
    ):
        client.request("POST", "/v1/chat/completions", body)
        response = client.getresponse()
        return response.status, response.read().decode()


@pytest.fixture
def certificate(tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    return authority.issue_cert("127.0.0.1")


def test_tls_directly_and_through_a_tunnel(tmp_path, certificate):
    context, seen = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), []
    certificate.configure_cert(context)
    with serving(Model, tls=context) as url, serving(Tunnel, seen=seen) as proxy:
        status, refusal = through_tap(url)
        assert status == 502 and "certificate" in refusal
        for more in ([], ["--proxy", proxy.replace("//", "//me:pass@")]):
            assert "[DONE]" in through_tap(url, "--ca-cert", tmp_path / "ca.pem", *more)[1]
    assert seen == [(url.removeprefix("https://"), "Basic bWU6cGFzcw==")]


@pytest.mark.parametrize("tls", [False, True])
def test_http2(tmp_path, certificate, tls):
    port, pem = free_port(), tmp_path / "server.pem"
    certificate.private_key_and_cert_chain_pem.write_to_path(pem)
    words = ["--ca-cert", tmp_path / "ca.pem"] if tls else ["--http2"]
    with listening(port, "node", "-e", HTTP2_SERVER, port, STREAM, *[pem] * tls):
        assert through_tap(f"http{'s' * tls}://127.0.0.1:{port}", *words) == (200, STREAM.read_text())
