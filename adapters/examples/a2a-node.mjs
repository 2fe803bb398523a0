// The A2A SDK for JavaScript, through `sendMessageStream`. The SDK hands on events, and leaves it to its caller to join them.
import { AgentCard, SendMessageRequest, TaskState } from "@a2a-js/sdk";
import { ClientFactory } from "@a2a-js/sdk/client";
import { serve } from "./serving.mjs";

const FAILED = [TaskState.TASK_STATE_FAILED, TaskState.TASK_STATE_REJECTED, TaskState.TASK_STATE_CANCELED];

/** @param {string} url @param {import("./serving.mjs").Turn} turn */
async function read(url, turn) {
  const supportedInterfaces = [{ url, protocolBinding: "JSONRPC", protocolVersion: "1.0" }];
  const card = AgentCard.fromJSON({ supportedInterfaces, capabilities: { streaming: true } });
  const client = await new ClientFactory().createFromAgentCard(card);
  const request = SendMessageRequest.fromJSON({ message: { messageId: "1", role: "ROLE_USER", parts: [{ text: "Hello" }] } });
  /** @type {Map<string, string>} */
  const artifacts = new Map();
  for await (const { payload } of client.sendMessageStream(request)) {
    if (payload?.$case === "artifactUpdate" && payload.value.artifact) {
      const { artifactId, parts } = payload.value.artifact;
      const text = parts.map(({ content }) => (content?.$case === "text" ? content.value : "")).join("");
      artifacts.set(artifactId, (payload.value.append ? (artifacts.get(artifactId) ?? "") : "") + text);
      turn.text = [...artifacts.values()].join("");
    }
    if (payload?.$case === "statusUpdate" && FAILED.some((state) => state === payload.value.status?.state)) {
      turn.outcome = "error";
    }
  }
}

/** @param {Error} error */
function serversError({ message }) {
  const code = /^SSE event contained an error.*\(Code: (-?\d+)\)/s.exec(message)?.[1];
  return code || message.startsWith("HTTP error establishing") ? { code } : undefined;
}

await serve({ name: "@a2a-js/sdk", dialect: "a2a", reports: ["text", "error"] }, read, serversError);
