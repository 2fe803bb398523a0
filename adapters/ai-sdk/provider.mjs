// The AI SDK's `streamText`, on chat streams, with the `@ai-sdk/openai-compatible` provider.
import { createRequire } from "node:module";
import { createInterface } from "node:readline";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { streamText } from "ai";

/** @param {string} baseURL @param {Record<string, any>} turn */
async function read(baseURL, turn) {
  const model = createOpenAICompatible({ name: "demo", baseURL })("demo");
  for await (const part of streamText({ model, prompt: "Hello", maxRetries: 0, onError() {} }).fullStream) {
    if (part.type === "text-delta") turn.text += part.text;
    // No tool is declared, so each call comes marked as invalid, with its input as the SDK parsed it.
    if (part.type === "tool-call") turn.tool_calls.push({ id: part.toolCallId, name: part.toolName, input: part.input });
    if (part.type === "error") throw part.error;
    if (part.type === "finish") {
      if (part.finishReason === "error") throw new Error("the turn finished as an error");
      turn.finish_raw = part.rawFinishReason;
      turn.usage = { input_tokens: part.totalUsage.inputTokens, output_tokens: part.totalUsage.outputTokens };
    }
  }
}

const { version } = createRequire(import.meta.url)("ai/package.json");
const reports = ["text", "tool_calls", "finish", "usage", "error"];
console.log(JSON.stringify({ protocol: 1, name: "ai-sdk provider", version, input: "url", dialects: ["openai-chat"], reports }));
for await (const line of createInterface({ input: process.stdin })) {
  const { id, url } = JSON.parse(line);
  const turn = { outcome: "complete", text: "", tool_calls: [] };
  await read(url, turn).catch((error) => {
    const { code } = error.data?.error ?? error;
    Object.assign(turn, { outcome: "error", error: { code, status: error.statusCode >= 400 ? error.statusCode : null } });
  });
  console.log(JSON.stringify({ id, transcript: turn }));
}
