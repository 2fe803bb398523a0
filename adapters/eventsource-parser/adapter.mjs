// The `eventsource-parser` package. It has no HTTP, so it takes chunks.
import { createRequire } from "node:module";
import { createInterface } from "node:readline";
import { createParser } from "eventsource-parser";

const { version } = createRequire(import.meta.url)("eventsource-parser/package.json");
const hello = { protocol: 1, name: "eventsource-parser", version, input: "chunks" };
console.log(JSON.stringify({ ...hello, dialects: ["sse"], reports: ["events"] }));
for await (const line of createInterface({ input: process.stdin })) {
  const { id, chunks } = JSON.parse(line);
  /** @type {object[]} */
  const events = [];
  // An event's `id` here is its own field, and not the last event id, so it is left out.
  const parser = createParser({ onEvent: ({ event, data }) => events.push({ event, data }) });
  const decoder = new TextDecoder();
  for (const chunk of chunks) parser.feed(decoder.decode(Buffer.from(chunk, "base64"), { stream: true }));
  console.log(JSON.stringify({ id, transcript: { outcome: "complete", events } }));
}
