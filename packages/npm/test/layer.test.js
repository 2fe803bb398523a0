// The layer, on the kit in STREAMCERT. `.ci/packages` runs the guide's examples from the tarballs.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { CouldNotRun, assertConforms, certify, check, freePort, readerTests, scriptedModel } from "../src/index.js";

const path = (name) => join(import.meta.dirname, `../../../fixtures/openai-chat/${name}.sse`);
const fixture = (name) => readFileSync(path(name));

test("a broken body fails with the kit's finding", async () => {
  const body = fixture("text.done-missing");
  const { findings } = await check(body);
  assert.deepEqual(findings.map(({ rule }) => rule), ["openai-chat/done-missing"]);
  await assert.rejects(assertConforms(body), /error\[openai-chat\/done-missing\].*--> stream.sse.*fix: /s);
  assert.ok((await assertConforms(String(body), { options: ["--allow", "done-missing"] })).text);
});

test("the headers of a response are judged", async () => {
  const response = new Response(fixture("text"), { headers: { "content-type": "text/html" } });
  await assert.rejects(assertConforms(response), /http\/content-type/);
});

test("no verdict is no pass", async () => {
  await assert.rejects(check("", { dialect: "openai-chta" }), CouldNotRun);
  await assert.rejects(certify(`http://127.0.0.1:${await freePort()}`), /cannot connect/);
  await assert.rejects(scriptedModel([{ case: "no-such-case" }]), /no-such-case/);
});

test("a scripted model keeps its requests and stops", async () => {
  const model = await scriptedModel([{ case: "text.done-missing" }]);
  await assert.rejects(certify(`${model.url}/v1`, { model: "demo", options: ["--case", "text"] }), /done-missing/);
  assert.equal((await model.requests())[0].body.model, "demo");
  await model.close();
  await assert.rejects(model.requests());
});

test("each case is a test, and a known one must fail", async () => {
  const read = async (url) => ({ text: (await check(await fetch(url))).transcript.text });
  const cases = ["text", "text.crlf", "text.cut-in-data", "text.cut-between-events", "tool-call"];
  const options = cases.map((name) => `--case=${name}`);
  const settings = { dialect: "openai-chat", reports: ["text"], known: ["text.crlf", "cut-in-data"], options };
  const tests = new Map();
  readerTests((name, _, run) => tests.set(name, run), read, settings);
  const outcome = async (name) => {
    let told = "passes";
    await tests.get(name)({ skip: (why) => (told = `skipped: ${why}`) }).catch((error) => (told = error.message));
    return told;
  };
  assert.equal(await outcome("text"), "passes");
  assert.match(await outcome("text.crlf"), /now passes/);
  assert.match(await outcome("text.cut-in-data"), /^skipped: known failure/);
  assert.match(await outcome("text.cut-between-events"), /1 failed/);
  assert.match(await outcome("tool-call"), /^skipped: .*does not report/);
  assert.throws(() => readerTests(test, read, { ...settings, known: ["txet"] }), /txet/);
});

test("the command keeps the exit status", () => {
  const status = (name, env) => spawnSync(process.execPath, [join(import.meta.dirname, "../src/bin.js"), "check", path(name)], { env }).status;
  assert.deepEqual([status("text"), status("text.done-missing"), status("text", {})], [0, 1, 2]);
});
