// The `@google/genai` SDK, through `generateContentStream()`.
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { ApiError, GoogleGenAI } from "@google/genai";

/** @param {string} baseUrl @param {Record<string, any>} turn */
async function read(baseUrl, turn) {
  const client = new GoogleGenAI({ apiKey: "none", vertexai: false, httpOptions: { baseUrl } });
  for await (const chunk of await client.models.generateContentStream({ model: "demo", contents: "Hello" })) {
    turn.finish_raw = chunk.promptFeedback?.blockReason ?? turn.finish_raw;
    for (const candidate of chunk.candidates?.filter(({ index }) => !index) ?? []) {
      turn.finish_raw = candidate.finishReason ?? turn.finish_raw;
      for (const { text, thought, thoughtSignature, functionCall: call } of candidate.content?.parts ?? []) {
        turn[thought ? "reasoning" : "text"] += text ?? "";
        if (thoughtSignature) turn.signatures.push(thoughtSignature);
        if (call) turn.tool_calls.push({ id: call.id, name: call.name, input: call.args ?? {} });
      }
    }
  }
}

/** The SDK gives the server's error only as JSON inside its message. @param {ApiError} error */
const codeOf = (error) => /"status":\s*"([A-Z_]+)"/.exec(error.message)?.[1];

const { version } = JSON.parse(readFileSync(new URL("../node_modules/@google/genai/package.json", import.meta.url), "utf8"));
const reports = ["text", "reasoning", "tool_calls", "signatures", "finish", "error"];
console.log(JSON.stringify({ protocol: 1, name: "google-genai-node", version, input: "url", dialects: ["gemini"], reports }));
for await (const line of createInterface({ input: process.stdin })) {
  const { id, url } = JSON.parse(line);
  const turn = { outcome: "complete", text: "", reasoning: "", tool_calls: [], signatures: [] };
  await read(url, turn).catch((error) => {
    console.error(String(error));
    Object.assign(turn, error instanceof ApiError ? { outcome: "error", error: { code: codeOf(error) } } : { outcome: "broken" });
  });
  console.log(JSON.stringify({ id, transcript: turn }));
}
