// `node reader.mjs MISTAKE`: a chat reader on `fetch` that mishandles one kind of split, as an adapter.
import { createInterface } from "node:readline";

const mistake = process.argv[2];

async function* lines(body) {
  const decoder = new TextDecoder();
  let rest = "";
  let afterCr = false;
  for await (const piece of body) {
    let text = decoder.decode(piece, { stream: mistake !== "character" });
    if (afterCr && mistake !== "crlf") text = text.replace(/^\n/, "");
    afterCr = piece.at(-1) === 13;
    const whole = (rest + text).split(/\r\n|\r|\n/);
    rest = whole.pop();
    yield* whole;
    if (mistake === "line") rest = "";
  }
}

async function read(url) {
  let text = "";
  const data = [];
  for await (const line of lines((await fetch(url, { method: "POST" })).body)) {
    if (line.startsWith("data:")) data.push(line.slice(5));
    if (line || data.length === 0) continue;
    const event = data.splice(0).join("\n").trim();
    if (event === "[DONE]") return { outcome: "complete", text };
    text += JSON.parse(event).choices[0]?.delta.content ?? "";
  }
  return { outcome: "broken" };
}

console.log(JSON.stringify({ protocol: 1, name: "fetch", dialects: ["openai-chat"], input: "url", reports: ["text"] }));
for await (const line of createInterface({ input: process.stdin })) {
  const { id, url } = JSON.parse(line);
  console.log(JSON.stringify({ id, transcript: await read(url).catch(() => ({ outcome: "broken" })) }));
}
