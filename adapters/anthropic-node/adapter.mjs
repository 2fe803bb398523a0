// The `@anthropic-ai/sdk` SDK, through `messages.stream()` or, with `beta`, `beta.messages.stream()`.
// With `bedrock`, the client is that of `@anthropic-ai/bedrock-sdk`.
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import Anthropic from "@anthropic-ai/sdk";

const beta = process.argv.includes("beta");
const bedrock = process.argv.includes("bedrock") ? await import("@anthropic-ai/bedrock-sdk") : undefined;

/** @param {string} baseURL */
function makeClient(baseURL) {
  if (!bedrock) return new Anthropic({ baseURL, apiKey: "none", maxRetries: 0 });
  // Given its keys and its region, the client does not look for them elsewhere.
  return new bedrock.AnthropicBedrock({ baseURL, awsAccessKey: "none", awsSecretKey: "none", awsRegion: "us-east-1", maxRetries: 0 });
}

/** @param {Anthropic.ContentBlock} block */
function signatures(block) {
  if (block.type === "redacted_thinking") return [block.data];
  return block.type === "thinking" && block.signature ? [block.signature] : [];
}

/** @param {string} baseURL @param {boolean} leaveEarly */
async function read(baseURL, leaveEarly) {
  const client = makeClient(baseURL);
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

/** Bedrock names a refusal in a header. @param {InstanceType<typeof Anthropic.APIError>} error */
const codeOf = (error) => error.type ?? error.headers?.get("x-amzn-errortype");

const [library, folder, dialect] = bedrock ? ["anthropic-bedrock-node", "bedrock-sdk", "bedrock-anthropic"] : ["anthropic-node", "sdk", "anthropic"];
const { version } = JSON.parse(readFileSync(new URL(`../node_modules/@anthropic-ai/${folder}/package.json`, import.meta.url), "utf8"));
const name = beta ? `${library} beta` : library;
const hello = { protocol: 1, name, version, input: "url", leaves_early: true };
const reports = ["text", "reasoning", "tool_calls", "signatures", "finish", "usage", "error"];
console.log(JSON.stringify({ ...hello, dialects: [dialect], reports }));
for await (const line of createInterface({ input: process.stdin })) {
  const { id, url, leave_early } = JSON.parse(line);
  const transcript = await read(url, leave_early).then(
    (turn) => ({ outcome: "complete", ...turn }),
    (error) =>
      error instanceof Anthropic.APIError
        ? { outcome: "error", error: { code: codeOf(error), status: error.status } }
        : { outcome: "broken" },
  );
  console.log(JSON.stringify({ id, transcript }));
}
