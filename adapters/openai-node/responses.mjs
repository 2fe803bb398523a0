// The `openai` SDK on Responses streams, through `responses.stream()`.
// With `7` it runs that major version, which is installed under an alias.
import { createInterface } from "node:readline";

const sdk = process.argv.includes("7") ? "openai-7" : "openai";
/** @type {typeof import("openai")} */
const { OpenAI } = await import(sdk);
const { VERSION } = await import(`${sdk}/version`);

/** @param {string} baseURL @param {Record<string, any>} turn */
async function read(baseURL, turn) {
  const stream = new OpenAI({ baseURL, apiKey: "none", maxRetries: 0 }).responses.stream({ model: "demo", input: "Hello" });
  for await (const event of stream) {
    if (event.type === "response.output_text.delta") turn.text += event.delta;
    if (event.type === "error") return void Object.assign(turn, { outcome: "error", error: { code: event.code } });
  }
  const { output, usage, error, status } = await stream.finalResponse();
  if (error || status === "failed") Object.assign(turn, { outcome: "error", error: { code: error?.code } });
  // The helper returns an unfinished response when the body ends early, and its status says so.
  else if (status === "in_progress" || status === "queued") turn.outcome = "broken";
  for (const item of output) {
    if (item.type === "function_call") turn.tool_calls.push({ id: item.call_id, name: item.name, arguments: item.arguments });
    if (item.type === "custom_tool_call") turn.tool_calls.push({ id: item.call_id, name: item.name, input: item.input });
    if (item.type === "reasoning" && item.encrypted_content) turn.signatures.push(item.encrypted_content);
  }
  turn.usage = usage && { input_tokens: usage.input_tokens, output_tokens: usage.output_tokens };
}

const hello = { protocol: 1, name: "openai-node responses", version: VERSION, input: "url" };
const reports = ["text", "tool_calls", "signatures", "usage", "error"];
console.log(JSON.stringify({ ...hello, dialects: ["openai-responses"], reports }));
for await (const line of createInterface({ input: process.stdin })) {
  const { id, url } = JSON.parse(line);
  const turn = { outcome: "complete", text: "", tool_calls: [], signatures: [] };
  await read(url, turn).catch((error) => {
    console.error(String(error));
    const reported = error instanceof OpenAI.APIError && { code: error.code, status: error.status };
    Object.assign(turn, reported ? { outcome: "error", error: reported } : { outcome: "broken" });
  });
  console.log(JSON.stringify({ id, transcript: turn }));
}
