// A scripted model on loopback.
import { once } from "node:events";
import { writeFile } from "node:fs/promises";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { CouldNotRun, Kit, flags, inScratchFolder, listed } from "./kit.js";

const LISTENING = "listening on ";

/**
 * One call that a scripted model has had.
 * @typedef {object} ModelRequest
 * @property {string} method
 * @property {string} path
 * @property {string} dialect
 * @property {boolean} stream
 * @property {number} [socket] The number of the WebSocket that it came on.
 * @property {Record<string, string>} headers With credentials masked.
 * @property {any} body
 * @property {number} status
 * @property {string} reason Why it got that status.
 * @property {number} started_ms Milliseconds since 1970.
 * @property {number | null} ended_ms Null while the response is still coming.
 * @property {boolean} client_left The client closed the connection before the response had ended.
 */

/**
 * @typedef {object} ScriptedModel
 * @property {string} url Its origin, such as `http://127.0.0.1:41234`. It answers on each vendor's paths.
 * @property {() => Promise<ModelRequest[]>} requests The calls that it has had so far.
 * @property {() => Promise<void>} close
 */

/**
 * Starts a model that gives one of `responses` to each call, in the dialect of the call's path. It ends with this
 * process, if it is not closed before.
 * @param {import("./script.js").Step[]} responses As in a script of `streamcert serve`, whose `options` apply.
 * @param {{ dialect?: string, options?: string[] }} [settings]
 * @returns {Promise<ScriptedModel & AsyncDisposable>}
 */
export function scriptedModel(responses, { dialect, options = [] } = {}) {
  return inScratchFolder(async (folder) => {
    const scenario = join(folder, "script.json");
    await writeFile(scenario, JSON.stringify({ responses }));
    const kit = new Kit(["serve", "--until-stdin-ends", ...flags({ listen: 0, scenario, dialect }), ...listed(options)]);
    const greeting = await kit.nextLine();
    if (!greeting?.startsWith(LISTENING)) throw new CouldNotRun((await kit.finish()).complaint);
    kit.hold("unref");
    const url = greeting.slice(LISTENING.length);
    // Under Jest, `json()` gives objects of another realm, which `toStrictEqual` refuses.
    const requests = async () => /** @type {ModelRequest[]} */ (JSON.parse(await (await fetch(`${url}/_streamcert/requests`)).text()));
    const close = async () => {
      kit.kill();
      await kit.finish();
    };
    return { url, requests, close, [Symbol.asyncDispose]: close };
  });
}

/**
 * A free port of loopback, to give both to your app and to `certify` as its `upstream`. It is left in TIME_WAIT, so
 * that for a minute Linux gives it to no one who asks for any port.
 */
export async function freePort() {
  // The side that closes first is the one that waits.
  const listener = createServer((connection) => connection.end()).listen(0, "127.0.0.1");
  await once(listener, "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (listener.address());
  await once(connect(port, "127.0.0.1").resume(), "close");
  await once(listener.close(), "close");
  return port;
}
