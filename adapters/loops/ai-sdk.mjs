// The AI SDK's `streamText()`, over several steps.
//
//     node ai-sdk.mjs openai-chat|openai-responses|anthropic|gemini|gemini-interactions|workers-ai
import { createAnthropic } from "@ai-sdk/anthropic";
import { createGoogle } from "@ai-sdk/google";
import { createOpenAI } from "@ai-sdk/openai";
import { isStepCount, jsonSchema, streamText, tool } from "ai-7";
import { createWorkersAI } from "../workers-ai-provider-4/provider.mjs";
import { serve } from "./conversing.mjs";

/** @type {Record<string, (settings: { baseURL: string, apiKey: string }) => any>} */
const MODELS = {
  "openai-chat": (settings) => createOpenAI(settings).chat("demo"),
  "openai-responses": (settings) => createOpenAI(settings).responses("demo"),
  anthropic: (settings) => createAnthropic(settings)("demo"),
  gemini: (settings) => createGoogle(settings)("demo"),
  "gemini-interactions": (settings) => createGoogle(settings).interactions("demo"),
  "workers-ai": ({ baseURL, apiKey }) =>
    createWorkersAI({ accountId: "demo", apiKey, fetch: (_, init) => fetch(`${baseURL}/run/demo`, init) })("demo"),
};
const dialect = process.argv[2];
Object.assign(globalThis, { AI_SDK_LOG_WARNINGS: false });

await serve("ai-sdk streamText", "ai-7", dialect, async ({ url, prompt, tools, retries, timeout }) => {
  const result = streamText({
    model: MODELS[dialect]({ baseURL: url, apiKey: "none" }),
    prompt,
    tools: Object.fromEntries(
      tools.map(({ name, description, parameters, run }) => [name, tool({ description, inputSchema: jsonSchema(parameters), execute: run })]),
    ),
    stopWhen: isStepCount(10),
    maxRetries: retries,
    timeout: { firstChunkMs: timeout, chunkMs: timeout },
    onError() {},
  });
  for await (const part of result.fullStream) {
    if (part.type === "error") throw part.error;
    if (part.type === "abort") throw new Error("the turn was aborted");
    if (part.type === "finish" && part.finishReason === "error") throw new Error("the turn finished as an error");
  }
  return await result.text;
});
