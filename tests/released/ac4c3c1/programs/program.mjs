// Uses all that "In your own tests" documents of the npm package.
import assert from "node:assert/strict";
import { test } from "node:test";
import { CouldNotRun, assertConforms, certify, check, freePort, readerTests, scriptedModel } from "streamcert";

const cold = { scenario: { parts: [{ text: ["Cold ", "today."] }] } };
const body = JSON.stringify({ model: "demo", stream: true, messages: [{ role: "user", content: "Weather?" }] });
const ask = (url) => fetch(`${url}/v1/chat/completions`, { method: "POST", body });

test("an answer streams", async (t) => {
  const model = await scriptedModel([cold]);
  t.after(model.close);
  const turn = await assertConforms(await ask(model.url));
  assert.equal(turn.text, "Cold today.");
  assert.equal((await model.requests())[0].body.messages.at(-1).content, "Weather?");
});

test("a fault is found", async (t) => {
  const model = await scriptedModel([{ case: "text.done-missing" }]);
  t.after(model.close);
  const stream = await (await ask(model.url)).text();
  const { conforms, findings } = await check(stream, { dialect: "openai-chat" });
  assert.deepEqual([conforms, findings.map(({ rule }) => rule)], [false, ["openai-chat/done-missing"]]);
  await assert.rejects(assertConforms(stream), /done-missing/);
  assert.ok((await assertConforms(stream, { options: ["--allow", "done-missing"] })).text);
  await assert.rejects(check(stream, { options: ["--no-such-option"] }), CouldNotRun);
});

test("a refusal may be expected", async () => {
  const refusal = Response.json({ error: { message: "no such route" } }, { status: 404 });
  assert.equal((await assertConforms(refusal, { outcome: "error" })).error.status, 404);
});

test("a server is certified", async (t) => {
  const model = await scriptedModel([cold]);
  t.after(model.close);
  await certify(`${model.url}/v1`, { model: "demo", options: ["--case", "text"] });
  const down = `http://127.0.0.1:${await freePort()}`;
  await assert.rejects(certify(down, { model: "demo", upstream: await freePort() }), CouldNotRun);
});

// It knows only LF as the end of a line.
async function read(url) {
  const lines = (await (await ask(url)).text()).split("\n").filter((line) => line.startsWith("data: {"));
  return { text: lines.map((line) => JSON.parse(line.slice(6)).choices[0]?.delta.content ?? "").join("") };
}

const options = ["--case", "text", "--case", "text.cr"];
readerTests(test, read, { dialect: "openai-chat", reports: ["text"], known: ["cr"], options });
