// What the real Jest and Bun make of `suite.cjs`. `.ci/runners` installs them and the package.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { test } from "node:test";

const EXPECTED = {
  "an answer streams": "passed",
  "a model that is left open lets the runner end": "passed",
  "a server is certified": "passed",
  "a broken answer": "failed",
  text: "passed",
  "text.crlf (known failure)": "failed",
  "text.cut-in-data (known failure)": "passed",
  "text.cut-between-events": "failed",
  "tool-call (the adapter does not report `tool_calls`)": "skipped",
};

/** Runs a runner, which must end by itself and show the kit's reasons. */
function run(runner, words, variables) {
  const options = { encoding: "utf8", timeout: 180_000, env: { ...process.env, ...variables } };
  const { error, status, stdout, stderr } = spawnSync(`node_modules/.bin/${runner}`, words, options);
  assert.ifError(error);
  assert.equal(status, 1, stderr);
  for (const reason of [/error\[openai-chat\/done-missing\]/, /text.crlf now passes/, /0 with warnings, 1 failed/]) {
    assert.match(stderr, reason);
  }
  return stdout;
}

function outcomesOfJest(file, variables) {
  const [{ assertionResults }] = JSON.parse(run("jest", ["--json", file], variables)).testResults;
  return Object.fromEntries(assertionResults.map(({ title, status }) => [title, status.replace("pending", "skipped")]));
}

function outcomesOfBun(file) {
  run("bun", ["test", "--reporter=junit", "--reporter-outfile=bun.xml", file], { DO_NOT_TRACK: "1" });
  const cases = readFileSync("bun.xml", "utf8").split("<testcase ").slice(1);
  const outcome = (xml) => (xml.includes("<failure") ? "failed" : xml.includes("<skipped") ? "skipped" : "passed");
  return Object.fromEntries(cases.map((xml) => [xml.split('"')[1], outcome(xml)]));
}

test("Jest, as CommonJS", () => assert.deepEqual(outcomesOfJest("jest.test.cjs"), EXPECTED));

test("Jest, as ES modules", () => {
  assert.deepEqual(outcomesOfJest("jest.test.mjs", { NODE_OPTIONS: "--experimental-vm-modules" }), EXPECTED);
});

test("Bun", () => assert.deepEqual(outcomesOfBun("./bun.test.mjs"), EXPECTED));
