// The `@google/genai` SDK, through `interactions.create()`. It hands on each event, and the caller joins the steps.
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { GoogleGenAI } from "@google/genai";

/** @typedef {Record<string, any>} Turn */

/** @param {any[]} contents */
const textOf = (contents) => contents.map((content) => (content?.type === "text" ? content.text : "")).join("");

/** @param {Turn} turn @param {Map<number, any>} calls @param {import("@google/genai").Interactions.StepStart} event */
function startStep(turn, calls, { index, step }) {
  if (step.type === "model_output") turn.text += textOf(step.content ?? []);
  if (step.type === "thought") turn.reasoning += textOf(step.summary ?? []);
  if (step.type === "thought" && step.signature) turn.signatures.push(step.signature);
  if (step.type === "function_call") calls.set(index, { id: step.id, name: step.name, input: step.arguments, joined: "" });
}

/** @param {Turn} turn @param {Map<number, any>} calls @param {import("@google/genai").Interactions.StepDelta} event */
function addDelta(turn, calls, { index, delta }) {
  if (delta.type === "text") turn.text += delta.text ?? "";
  if (delta.type === "thought_summary") turn.reasoning += textOf([delta.content]);
  if (delta.type === "thought_signature" && delta.signature) turn.signatures.push(delta.signature);
  if (delta.type === "arguments_delta" && delta.arguments) calls.get(index).joined += delta.arguments;
}

/** @param {Turn} turn @param {import("@google/genai").Interactions.InteractionCompletedEvent} event */
function complete(turn, { interaction: { status, usage } }) {
  turn.finish_raw = status;
  if (status === "failed") turn.outcome = "error";
  if (!usage) return;
  turn.usage = {
    input_tokens: (usage.total_input_tokens ?? 0) + (usage.total_tool_use_tokens ?? 0),
    output_tokens: (usage.total_output_tokens ?? 0) + (usage.total_thought_tokens ?? 0),
  };
}

/** @param {string} baseUrl @param {Turn} turn @param {boolean} leaveEarly */
async function read(baseUrl, turn, leaveEarly) {
  const client = new GoogleGenAI({ apiKey: "none", vertexai: false, httpOptions: { baseUrl } });
  const calls = new Map();
  for await (const event of await client.interactions.create({ model: "demo", input: "Hello", stream: true }, { maxRetries: 0 })) {
    if (event.event_type === "step.start") startStep(turn, calls, event);
    if (event.event_type === "step.delta") addDelta(turn, calls, event);
    if (event.event_type === "interaction.completed") complete(turn, event);
    if (event.event_type === "error") Object.assign(turn, { outcome: "error", error: { code: event.error?.code } });
    if (leaveEarly && turn.text) return;
  }
  turn.tool_calls = [...calls.values()].map(({ id, name, input, joined }) => (joined ? { id, name, arguments: joined } : { id, name, input }));
}

const { version } = JSON.parse(readFileSync(new URL("../node_modules/@google/genai/package.json", import.meta.url), "utf8"));
const hello = { protocol: 1, name: "google-genai-node interactions", version, input: "url", leaves_early: true };
const reports = ["text", "reasoning", "tool_calls", "signatures", "finish", "usage", "error"];
console.log(JSON.stringify({ ...hello, dialects: ["gemini-interactions"], reports }));
for await (const line of createInterface({ input: process.stdin })) {
  const { id, url, leave_early } = JSON.parse(line);
  const turn = { outcome: "complete", text: "", reasoning: "", tool_calls: [], signatures: [] };
  await read(url, turn, leave_early).catch((error) => {
    console.error(String(error));
    // The classes of these errors are not exported, so a refusal is known by its status.
    const { status, error: body } = error;
    Object.assign(turn, status >= 400 ? { outcome: "error", error: { code: body?.error?.code, status } } : { outcome: "broken" });
  });
  console.log(JSON.stringify({ id, transcript: turn }));
}
