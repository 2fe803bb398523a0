// The AI SDK's UI message stream, as `useChat` reads it: `DefaultChatTransport`, then `readUIMessageStream`.
// With `7` it runs that major version, which is installed under an alias.
import { createRequire } from "node:module";
import { createInterface } from "node:readline";

const sdk = process.argv.includes("7") ? "ai-7" : "ai";
/** @type {typeof import("ai")} */
const { DefaultChatTransport, getToolName, isToolUIPart, readUIMessageStream } = await import(sdk);

/** @param {string} api */
async function read(api) {
  const ask = { chatId: "chat", messageId: undefined, messages: [], abortSignal: undefined };
  const stream = await new DefaultChatTransport({ api }).sendMessages({ trigger: "submit-message", ...ask });
  /** @type {import("ai").UIMessage["parts"]} */
  let parts = [];
  for await (const message of readUIMessageStream({ stream, terminateOnError: true })) parts = message.parts;
  /** @param {"text" | "reasoning"} type */
  const joined = (type) => parts.map((part) => (part.type === type ? part.text : "")).join("");
  const calls = parts.filter(isToolUIPart);
  return {
    text: joined("text"),
    reasoning: joined("reasoning"),
    tool_calls: calls.map((part) => ({ id: part.toolCallId, name: getToolName(part), input: part.input })),
    citations: parts.flatMap((part) => (part.type === "source-url" ? [part.url] : [])),
  };
}

const { version } = createRequire(import.meta.url)(`${sdk}/package.json`);
const reports = ["text", "reasoning", "tool_calls", "citations"];
console.log(JSON.stringify({ protocol: 1, name: "ai-sdk ui", version, input: "url", dialects: ["vercel-ui"], reports }));
for await (const line of createInterface({ input: process.stdin })) {
  const { id, url } = JSON.parse(line);
  const transcript = await read(url).then((turn) => ({ outcome: "complete", ...turn }), () => ({ outcome: "broken" }));
  console.log(JSON.stringify({ id, transcript }));
}
