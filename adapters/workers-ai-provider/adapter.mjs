// Cloudflare's `workers-ai-provider`, with a binding that gives it the case's body as Workers AI would.
// With `4` it runs that major version, from its workspace.
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";

const folder = process.argv.includes("4") ? "../workers-ai-provider-4" : "..";
const installed = new URL(`${folder}/node_modules/workers-ai-provider/`, import.meta.url);
/** @type {typeof import("workers-ai-provider")} */
const { createWorkersAI } = await import(new URL("dist/index.mjs", installed).href);

/** @param {string[]} chunks @param {Record<string, any>} turn */
async function read(chunks, turn) {
  const body = new ReadableStream({
    start(controller) {
      for (const chunk of chunks) controller.enqueue(Buffer.from(chunk, "base64"));
      controller.close();
    },
  });
  const model = createWorkersAI({ binding: /** @type {any} */ ({ run: async () => body }) })("demo");
  const { stream } = await model.doStream({ prompt: [{ role: "user", content: [{ type: "text", text: "Hello" }] }] });
  for await (const part of stream) {
    if (part.type === "text-delta") turn.text += part.delta;
    if (part.type === "reasoning-delta") turn.reasoning += part.delta;
    // The provider adds a suffix of its own to each id.
    if (part.type === "tool-call") turn.tool_calls.push({ id: part.toolCallId.split("::")[0], name: part.toolName, arguments: part.input });
    if (part.type === "error" || (part.type === "finish" && part.finishReason.unified === "error")) turn.outcome = "broken";
  }
}

const { version } = JSON.parse(readFileSync(new URL("package.json", installed), "utf8"));
const hello = { protocol: 1, name: "workers-ai-provider", version, input: "chunks" };
console.log(JSON.stringify({ ...hello, dialects: ["workers-ai"], reports: ["text", "reasoning", "tool_calls"] }));
for await (const line of createInterface({ input: process.stdin })) {
  const { id, chunks } = JSON.parse(line);
  const turn = { outcome: "complete", text: "", reasoning: "", tool_calls: [] };
  await read(chunks, turn).catch(() => (turn.outcome = "broken"));
  console.log(JSON.stringify({ id, transcript: turn }));
}
