// The `@anthropic-ai/sdk` SDK, through `messages.stream()` or, with `beta`, `beta.messages.stream()`.
import { createInterface } from "node:readline";
import Anthropic from "@anthropic-ai/sdk";
import { VERSION } from "@anthropic-ai/sdk/version";

const beta = process.argv.includes("beta");

/** @param {Anthropic.ContentBlock} block */
function signatures(block) {
  if (block.type === "redacted_thinking") return [block.data];
  return block.type === "thinking" && block.signature ? [block.signature] : [];
}

/** @param {string} baseURL @param {boolean} leaveEarly */
async function read(baseURL, leaveEarly) {
  const client = new Anthropic({ baseURL, apiKey: "none", maxRetries: 0 });
  // The beta types only add to what is used here.
  const messages = /** @type {Anthropic.Messages} */ (beta ? client.beta.messages : client.messages);
  const stream = messages.stream({ model: "demo", max_tokens: 64, messages: [{ role: "user", content: "Hi" }] });
  if (leaveEarly) for await (const event of stream) if (event.type === "content_block_delta") return {};
  const { content, stop_reason, usage } = await stream.finalMessage();
  const cached = (usage.cache_read_input_tokens ?? 0) + (usage.cache_creation_input_tokens ?? 0);
  return {
    text: content.map((block) => (block.type === "text" ? block.text : "")).join(""),
    reasoning: content.map((block) => (block.type === "thinking" ? block.thinking : "")).join(""),
    tool_calls: content.filter((block) => block.type === "tool_use").map(({ id, name, input }) => ({ id, name, input })),
    signatures: content.flatMap(signatures),
    finish_raw: stop_reason,
    usage: { input_tokens: usage.input_tokens + cached, output_tokens: usage.output_tokens },
  };
}

const name = beta ? "anthropic-node beta" : "anthropic-node";
const hello = { protocol: 1, name, version: VERSION, input: "url", leaves_early: true };
const reports = ["text", "reasoning", "tool_calls", "signatures", "finish", "usage", "error"];
console.log(JSON.stringify({ ...hello, dialects: ["anthropic"], reports }));
for await (const line of createInterface({ input: process.stdin })) {
  const { id, url, leave_early } = JSON.parse(line);
  const transcript = await read(url, leave_early).then(
    (turn) => ({ outcome: "complete", ...turn }),
    (error) =>
      error instanceof Anthropic.APIError
        ? { outcome: "error", error: { code: error.type, status: error.status } }
        : { outcome: "broken" },
  );
  console.log(JSON.stringify({ id, transcript }));
}
