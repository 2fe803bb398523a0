// A program that follows a release's guide to this package still runs.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { copyFileSync, mkdirSync, mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";

const root = join(import.meta.dirname, "../../..");

test("the program of ac4c3c1", (t) => {
  const project = mkdtempSync(join(tmpdir(), "streamcert-released-"));
  t.after(() => rmSync(project, { recursive: true }));
  mkdirSync(join(project, "node_modules"));
  symlinkSync(join(root, "packages/npm"), join(project, "node_modules/streamcert"), "dir");
  copyFileSync(join(root, "tests/released/ac4c3c1/programs/program.mjs"), join(project, "program.mjs"));
  // With this variable, the program would report to this test's runner.
  const env = { ...process.env, NODE_TEST_CONTEXT: undefined };
  const words = ["--test-reporter", "tap", "program.mjs"];
  const { status, stdout, stderr } = spawnSync(process.execPath, words, { cwd: project, env, timeout: 120_000 });
  assert.equal(status, 0, `${stdout}${stderr}`);
  assert.match(String(stdout), /^# tests 6$/m);
});
