// Stands for the reader's own app in the guide's examples. It relays chat requests to a model.
import { once } from "node:events";
import { createServer, request } from "node:http";
import { pipeline } from "node:stream";

export async function start(modelUrl) {
  const server = createServer((incoming, outgoing) => {
    const headers = { ...incoming.headers, authorization: "Bearer the-key-of-the-app" };
    const upstream = request(modelUrl + incoming.url, { method: incoming.method, headers }, (answer) => {
      outgoing.writeHead(answer.statusCode, answer.headers).flushHeaders();
      pipeline(answer, outgoing, () => {});
    });
    upstream.on("error", () => (outgoing.headersSent ? outgoing.destroy() : outgoing.writeHead(502).end()));
    outgoing.on("close", () => upstream.destroy());
    incoming.pipe(upstream);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const close = () => server.close().closeAllConnections();
  return { url: `http://127.0.0.1:${server.address().port}`, close };
}
