// `interactions.create()` of `@google/genai`. It assembles nothing, so calls are kept by their step's index.
// Of media, and of the steps of Google's own tools, only the type is noted.
import { GoogleGenAI } from "@google/genai";
import { ServerFailed, URL, answering, listed, serve } from "./batch.mjs";

/** @typedef {{ text: string, calls: Map<unknown, any>, otherSteps: Map<unknown, unknown>, rest: unknown[] }} Turn */

const client = new GoogleGenAI({ apiKey: "none", vertexai: false, httpOptions: { baseUrl: URL } });

/** @param {unknown} contents */
const textOf = (contents) => listed(contents).map(({ type, text }) => (type === "text" ? (text ?? "") : "")).join("");

/** @param {Turn} turn @param {unknown} index @param {any} step */
function startStep(turn, index, step) {
  if (step.type === "model_output") turn.text += textOf(step.content);
  else if (step.type === "thought") turn.rest.push(textOf(step.summary), step.signature);
  else if (step.type === "function_call") turn.calls.set(index, { id: step.id, name: step.name, input: step.arguments });
  else turn.otherSteps.set(index, step.type);
}

/** @param {Turn} turn @param {any} call @param {any} delta */
function addDelta(turn, call, delta) {
  if (delta.type === "text") turn.text += textOf([delta]);
  else if (delta.type === "thought_summary") turn.rest.push(textOf([delta.content]));
  else if (delta.type === "thought_signature") turn.rest.push(delta.signature);
  else if (delta.type !== "arguments_delta") turn.rest.push(delta.type);
  else if (delta.arguments) call.arguments = (call.arguments ?? "") + delta.arguments;
}

/** @param {string} body */
async function read(body) {
  globalThis.fetch = answering(body);
  /** @type {Turn} */
  const turn = { text: "", calls: new Map(), otherSteps: new Map(), rest: [] };
  const stream = await client.interactions.create({ model: "demo", input: "Hello", stream: true, automatic_continuation: false });
  for await (const event of /** @type {AsyncIterable<any>} */ (stream)) {
    const { event_type: tag, index, status, interaction, step, delta } = event;
    if (tag === "error" || [status, interaction?.status].includes("failed")) throw new ServerFailed();
    if (tag === "step.start") startStep(turn, index, step ?? {});
    if (tag === "step.delta") addDelta(turn, turn.calls.get(index) ?? {}, delta ?? {});
  }
  return { text: turn.text, calls: [...turn.calls.values()], rest: [...turn.otherSteps.values(), ...turn.rest].filter(Boolean) };
}

await serve(read);
