#!/usr/bin/env node
// The `streamcert` command: the binary, with this process's arguments, signals and exit status.
import { spawn } from "node:child_process";
import { binary } from "./kit.js";

/** @param {unknown} error */
function cannotRun(error) {
  console.error(`error: ${error instanceof Error ? error.message : error}`);
  process.exit(2);
}

try {
  const kit = spawn(binary(), process.argv.slice(2), { stdio: "inherit" });
  // The kit writes its report when it is interrupted, so this process waits for it. On Windows the console tells it, and
  // `kill` would end it at once.
  for (const signal of /** @type {const} */ (["SIGINT", "SIGTERM", "SIGHUP"])) {
    process.on(signal, () => process.platform === "win32" || kit.kill(signal));
  }
  kit.on("error", cannotRun).on("exit", (status) => process.exit(status ?? 2));
} catch (error) {
  cannotRun(error);
}
