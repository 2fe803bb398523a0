// The `ollama` client, through `chat({ stream: true })`.
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { Ollama } from "ollama";

// The client logs to stdout, which is the protocol's.
console.log = console.error;
/** @param {object} message */
const send = (message) => process.stdout.write(`${JSON.stringify(message)}\n`);

/** @param {string} host @param {Record<string, any>} turn @param {boolean} leaveEarly */
async function read(host, turn, leaveEarly) {
  const messages = [{ role: "user", content: "Hello" }];
  const stream = await new Ollama({ host }).chat({ model: "demo", messages, stream: true });
  for await (const part of stream) {
    turn.text += part.message.content ?? "";
    turn.reasoning += part.message.thinking ?? "";
    for (const call of part.message.tool_calls ?? []) {
      // The client's type for a call has no id, but it hands on the line as it came.
      const id = "id" in call ? call.id : undefined;
      turn.tool_calls.push({ id, name: call.function.name, input: call.function.arguments ?? {} });
    }
    if (part.done) {
      turn.finish_raw = part.done_reason;
      turn.usage = { input_tokens: part.prompt_eval_count ?? 0, output_tokens: part.eval_count ?? 0 };
    }
    if (leaveEarly && turn.text) return stream.abort();
  }
}

/** An error line is thrown as a plain `Error`, and so is a missing ending. @param {Error} error */
const isServers = (error) => ["Error", "ResponseError"].includes(error.name) && !error.message.startsWith("Did not receive done");

const { version } = JSON.parse(readFileSync(new URL("../node_modules/ollama/package.json", import.meta.url), "utf8"));
const reports = ["text", "reasoning", "tool_calls", "finish", "usage", "error"];
send({ protocol: 1, name: "ollama-node", version, input: "url", dialects: ["ollama"], reports, leaves_early: true });
for await (const line of createInterface({ input: process.stdin })) {
  const { id, url, leave_early } = JSON.parse(line);
  const turn = { outcome: "complete", text: "", reasoning: "", tool_calls: [] };
  await read(url, turn, Boolean(leave_early)).catch((error) => {
    console.error(String(error));
    Object.assign(turn, isServers(error) ? { outcome: "error", error: {} } : { outcome: "broken" });
  });
  send({ id, transcript: turn });
}
