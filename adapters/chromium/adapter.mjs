// The browser's `EventSource`, in the Chromium that CHROMIUM names, or else the one on PATH.
import { execFileSync } from "node:child_process";
import { createInterface } from "node:readline";
import { chromium } from "playwright-core";

/** Runs in the page. @param {string} url */
async function read(url) {
  // A page hears only the names that it listens for, so it listens for all that could be one.
  const body = await fetch(url).then((response) => response.text());
  const names = [...body.matchAll(/event:([^\r\n]*)/gi)].flatMap(([, name]) => [name, name.slice(1), name.trim()]);
  const source = new EventSource(url);
  /** @type {object[]} */
  const events = [];
  for (const name of new Set(["message", ...names])) {
    source.addEventListener(name, ({ type, data, lastEventId }) => events.push({ event: type, data, id: lastEventId }));
  }
  // At the end of a body it would connect again. If it refused the response, it is closed already.
  await new Promise((resolve) => (source.onerror = resolve));
  const outcome = source.readyState === EventSource.CLOSED ? "broken" : "complete";
  source.close();
  return { outcome, events };
}

/** Runs in the page, until the server tells it to stop. @param {string} url */
async function follow(url) {
  const source = new EventSource(url);
  /** @type {object[]} */
  const events = [];
  source.onmessage = ({ type, data, lastEventId }) => events.push({ event: type, data, id: lastEventId });
  await new Promise((resolve) => (source.onerror = () => source.readyState === EventSource.CLOSED && resolve(null)));
  return { outcome: "complete", events };
}

const executablePath = process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
const browser = await chromium.launch({ executablePath, args: ["--disable-quic", "--no-proxy-server"] });
const page = await browser.newPage();
const hello = { protocol: 1, name: "chromium EventSource", version: browser.version(), input: "url" };
console.log(JSON.stringify({ ...hello, dialects: ["sse"], reports: ["events"], reconnects: true }));
for await (const line of createInterface({ input: process.stdin })) {
  const { id, url, reconnect } = JSON.parse(line);
  if (new URL(page.url()).origin !== new URL(url).origin) await page.goto(new URL("/", url).href);
  console.log(JSON.stringify({ id, transcript: await page.evaluate(reconnect ? follow : read, url) }));
}
await browser.close();
