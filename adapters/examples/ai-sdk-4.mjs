// AI SDK 4's `callChatApi`, which is what `useChat` reads a data stream with.
import { callChatApi } from "@ai-sdk/ui-utils";
import { serve } from "./serving.mjs";

/** @param {string} url @param {import("./serving.mjs").Turn} turn */
function read(url, turn) {
  return callChatApi({
    api: url,
    body: { id: "1", messages: [{ role: "user", content: "Hello" }] },
    streamProtocol: "data",
    generateId: () => "1",
    restoreMessagesOnFailure() {},
    onUpdate({ message }) {
      turn.text = message.content;
      turn.reasoning = message.reasoning ?? "";
      const calls = message.toolInvocations ?? [];
      turn.tool_calls = calls.map((call) => ({ id: call.toolCallId, name: call.toolName, input: call.args }));
    },
    credentials: undefined,
    headers: undefined,
    abortController: undefined,
    onResponse: undefined,
    onFinish: undefined,
    onToolCall: undefined,
    fetch: undefined,
    lastMessage: undefined,
  });
}

/** An error part and a refusal are thrown as a plain `Error`, and so is a line that is not understood. @param {Error} error */
const serversError = ({ name, message }) =>
  name === "Error" && !/^(Failed to parse stream string|".*" parts expect)/.test(message) ? {} : undefined;

await serve({ name: "@ai-sdk/ui-utils", dialect: "ai-sdk-4", reports: ["text", "reasoning", "tool_calls", "error"] }, read, serversError);
