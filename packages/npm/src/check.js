// Verdicts on one response, and on a whole server.
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { flags, inScratchFolder, requireConformance, run } from "./kit.js";

/** @typedef {string | Uint8Array | Response} Stream */

/**
 * @typedef {object} CheckSettings
 * @property {string} [dialect] An id, or the path of a dialect's file. Without it, the kit tells it from the events.
 * @property {string[]} [options] Further options of `streamcert check`.
 */

/**
 * @typedef {object} CertifySettings
 * @property {string} [dialect]
 * @property {string} [model]
 * @property {number} [upstream] The port on which the kit is the model behind the server.
 * @property {string} [config] The path of a config.
 * @property {string[]} [options] Further options of `streamcert server`.
 */

/**
 * Checks a body, or a response with its status and headers.
 * @param {Stream} stream
 * @param {CheckSettings} [settings]
 */
export function check(stream, { dialect, options = [] } = {}) {
  return inScratchFolder(async (folder) => {
    // The kit judges a file with this extension byte for byte, whatever its wire.
    const capture = join(folder, "stream.sse");
    await writeFile(capture, await asSaved(stream));
    return run(["check", capture, ...flags({ dialect })], options, folder);
  });
}

/**
 * Fails with the kit's findings, or gives what the stream meant.
 * @param {Stream} stream
 * @param {CheckSettings} [settings]
 */
export async function assertConforms(stream, settings) {
  return requireConformance(await check(stream, settings)).transcript;
}

/**
 * Probes the server at `url`, and fails with the kit's findings.
 * @param {string | URL} url
 * @param {CertifySettings} [settings]
 */
export async function certify(url, { dialect, model, upstream, config, options = [] } = {}) {
  const words = ["server", String(url), ...flags({ dialect, model, upstream, config })];
  return requireConformance(await inScratchFolder((folder) => run(words, options, folder)));
}

/**
 * A body as it is, and a response as `curl -i` prints it.
 * @param {Stream} stream
 */
async function asSaved(stream) {
  if (typeof stream === "string" || ArrayBuffer.isView(stream)) return stream;
  const headers = [...stream.headers].map(([name, value]) => `${name}: ${value}\r\n`).join("");
  const body = Buffer.from(await stream.arrayBuffer());
  return Buffer.concat([Buffer.from(`HTTP/1.1 ${stream.status}\r\n${headers}\r\n`), body]);
}
