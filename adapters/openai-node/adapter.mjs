// The `openai` SDK on chat streams: `adapter.mjs` iterates, and `adapter.mjs helper` uses `stream()`.
// With `7` it runs that major version, which is installed under an alias.
import { createInterface } from "node:readline";

const sdk = process.argv.includes("7") ? "openai-7" : "openai";
/** @type {typeof import("openai")} */
const { OpenAI } = await import(sdk);
const { VERSION } = await import(`${sdk}/version`);

const useHelper = process.argv.includes("helper");
const ask = { model: "demo", messages: [{ role: /** @type {const} */ ("user"), content: "Hello" }] };

/** @typedef {(client: import("openai").OpenAI, turn: Record<string, any>, leaveEarly: boolean) => Promise<void>} Read */
/** @param {import("openai").OpenAI.CompletionUsage | null | undefined} usage */
const tokens = (usage) => usage && { input_tokens: usage.prompt_tokens, output_tokens: usage.completion_tokens };

/** @type {Read} */
async function iterate(client, turn, leaveEarly) {
  for await (const chunk of await client.chat.completions.create({ ...ask, stream: true })) {
    turn.usage = tokens(chunk.usage) ?? turn.usage;
    for (const { delta, finish_reason } of chunk.choices.filter((choice) => !choice.index)) {
      turn.finish_raw = finish_reason || turn.finish_raw;
      turn.text += delta.content ?? "";
      if (delta.content) turn.deltas.push(delta.content);
    }
    if (leaveEarly && turn.text) return;
  }
}

/** @type {Read} */
async function helper(client, turn, leaveEarly) {
  const stream = client.chat.completions.stream(ask);
  if (leaveEarly) for await (const chunk of stream) if (chunk.choices[0].delta.content) return;
  const { choices, usage } = await stream.finalChatCompletion();
  const { message, finish_reason } = choices[0];
  const tool_calls = message.tool_calls?.map((call) => ({ id: call.id, ...call.function }));
  Object.assign(turn, { text: message.content, finish_raw: finish_reason, usage: tokens(usage), tool_calls });
}

const hello = { protocol: 1, name: useHelper ? "openai-node helper" : "openai-node", version: VERSION, input: "url" };
const reports = ["text", "finish", "usage", "error", useHelper ? "tool_calls" : "deltas"];
console.log(JSON.stringify({ ...hello, dialects: ["openai-chat"], reports, leaves_early: true }));
for await (const line of createInterface({ input: process.stdin })) {
  const { id, url, leave_early } = JSON.parse(line);
  const turn = { outcome: "complete", text: "", deltas: [] };
  try {
    await (useHelper ? helper : iterate)(new OpenAI({ baseURL: url, apiKey: "none", maxRetries: 0 }), turn, leave_early);
  } catch (error) {
    console.error(String(error));
    const reported = error instanceof OpenAI.APIError && { code: error.code, status: error.status };
    Object.assign(turn, reported ? { outcome: "error", error: reported } : { outcome: "broken" });
  }
  console.log(JSON.stringify({ id, transcript: turn }));
}
