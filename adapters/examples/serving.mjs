// The adapter protocol, for the Node readers of the example formats.
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";

/** @typedef {{ outcome: string, text: string, reasoning: string, tool_calls: object[] }} Turn */

/** @param {object} message */
const send = (message) => process.stdout.write(`${JSON.stringify(message)}\n`);

/**
 * @param {{ name: string, dialect: string, reports: string[] }} reader Its `name` is that of its package.
 * @param {(url: string, turn: Turn) => Promise<void>} read
 * @param {(error: Error) => object | undefined} serversError Gives nothing for an exception that no error of the server caused.
 */
export async function serve({ name, dialect, reports }, read, serversError) {
  const { version } = JSON.parse(readFileSync(new URL(`node_modules/${name}/package.json`, import.meta.url), "utf8"));
  send({ protocol: 1, name, version, input: "url", dialects: [dialect], reports });
  for await (const line of createInterface({ input: process.stdin })) {
    const { id, url } = JSON.parse(line);
    const turn = { outcome: "complete", text: "", reasoning: "", tool_calls: [] };
    await read(url, turn).catch((error) => {
      console.error(String(error));
      Object.assign(turn, { outcome: serversError(error) ? "error" : "broken", error: serversError(error) });
    });
    send({ id, transcript: turn });
  }
}
