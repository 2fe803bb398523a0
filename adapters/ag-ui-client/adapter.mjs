// `HttpAgent` of `@ag-ui/client`, which verifies the order of events and builds messages from them.
import { createRequire } from "node:module";
import { createInterface } from "node:readline";
import { HttpAgent } from "@ag-ui/client";

/** @param {string} url @param {Record<string, any>} turn */
async function read(url, turn) {
  const { newMessages } = await new HttpAgent({ url }).runAgent(undefined, {
    onRunErrorEvent: ({ event }) => void Object.assign(turn, { outcome: "error", error: { code: event.code } }),
  });
  const answers = newMessages.filter((message) => message.role === "assistant");
  turn.text = answers.map((message) => message.content ?? "").join("");
  turn.reasoning = newMessages.map((message) => (message.role === "reasoning" ? message.content : "")).join("");
  turn.tool_calls = answers.flatMap((message) => message.toolCalls ?? []).map(({ id, function: f }) => ({ id, ...f }));
}

// After a broken connection the client also leaves a rejection that its caller has no way to handle.
process.on("unhandledRejection", (error) => console.error(String(error)));
const { version } = createRequire(import.meta.url)("@ag-ui/client/package.json");
const reports = ["text", "reasoning", "tool_calls", "error"];
console.log(JSON.stringify({ protocol: 1, name: "ag-ui-client", version, input: "url", dialects: ["ag-ui"], reports }));
for await (const line of createInterface({ input: process.stdin })) {
  const { id, url } = JSON.parse(line);
  const turn = { outcome: "complete" };
  await read(url, turn).catch(({ status }) => Object.assign(turn, { outcome: "broken", error: { status } }));
  console.log(JSON.stringify({ id, transcript: turn }));
}
