// The `eventsource` package, which is the browser's `EventSource` for Node.
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { EventSource } from "eventsource";

/** A listener hears only the names that it asks for, so the events are taken where they are dispatched. */
class Recording extends EventSource {
  /** @type {object[]} */
  events = [];

  /** @param {Event} event */
  dispatchEvent(event) {
    if (event instanceof MessageEvent) this.events.push({ event: event.type, data: event.data, id: event.lastEventId });
    return super.dispatchEvent(event);
  }
}

/** @param {string} url @param {boolean} reconnect */
async function read(url, reconnect) {
  const source = new Recording(url);
  const isClosed = () => source.readyState === EventSource.CLOSED;
  await new Promise((resolve) => (source.onerror = () => (isClosed() || !reconnect) && resolve(null)));
  const outcome = isClosed() && !reconnect ? "broken" : "complete";
  source.close();
  return { outcome, events: source.events };
}

const { version } = JSON.parse(readFileSync(new URL(import.meta.resolve("eventsource/package.json")), "utf8"));
const hello = { protocol: 1, name: "eventsource", version, input: "url", reconnects: true };
console.log(JSON.stringify({ ...hello, dialects: ["sse"], reports: ["events"] }));
for await (const line of createInterface({ input: process.stdin })) {
  const { id, url, reconnect = false } = JSON.parse(line);
  console.log(JSON.stringify({ id, transcript: await read(url, reconnect) }));
}
