// The AI SDK's `streamText`, on Gemini's Interactions, with the `@ai-sdk/google` provider.
import { createRequire } from "node:module";
import { createInterface } from "node:readline";
import { createGoogle } from "@ai-sdk/google";
import { streamText } from "ai-7";

/** @param {string} baseURL @param {Record<string, any>} turn */
async function read(baseURL, turn) {
  const model = createGoogle({ baseURL, apiKey: "none" }).interactions("demo");
  for await (const part of streamText({ model, prompt: "Hello", maxRetries: 0, onError() {} }).fullStream) {
    if (part.type === "text-delta") turn.text += part.text;
    if (part.type === "reasoning-delta") turn.reasoning += part.text;
    // No tool is declared, so each call comes marked as invalid, with its input as the SDK parsed it.
    if (part.type === "tool-call" && !part.providerExecuted) turn.tool_calls.push({ id: part.toolCallId, name: part.toolName, input: part.input });
    if (part.type === "error") throw part.error;
    if (part.type === "finish") {
      if (part.finishReason === "error") throw new Error("the turn finished as an error");
      turn.finish_raw = part.rawFinishReason;
      turn.usage = { input_tokens: part.totalUsage.inputTokens, output_tokens: part.totalUsage.outputTokens };
    }
  }
}

/** @param {string} body */
function errorIn(body) {
  try {
    return JSON.parse(body).error ?? {};
  } catch {
    return {};
  }
}

const { version } = createRequire(import.meta.url)("ai-7/package.json");
const reports = ["text", "reasoning", "tool_calls", "finish", "usage", "error"];
console.log(JSON.stringify({ protocol: 1, name: "ai-sdk interactions", version, input: "url", dialects: ["gemini-interactions"], reports }));
for await (const line of createInterface({ input: process.stdin })) {
  const { id, url } = JSON.parse(line);
  const turn = { outcome: "complete", text: "", reasoning: "", tool_calls: [] };
  await read(url, turn).catch((error) => {
    console.error(String(error.message).slice(0, 400));
    // The provider parses a refusal's body only if its code is a number.
    const { code } = error.statusCode >= 400 ? errorIn(error.responseBody) : error;
    Object.assign(turn, { outcome: "error", error: { code, status: error.statusCode >= 400 ? error.statusCode : null } });
  });
  console.log(JSON.stringify({ id, transcript: turn }));
}
