// The AWS SDK for JavaScript, through `ConverseStreamCommand`. It hands on each event, and the caller puts the blocks together.
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { BedrockRuntimeClient, BedrockRuntimeServiceException, ConverseStreamCommand } from "@aws-sdk/client-bedrock-runtime";
import { NodeHttpHandler } from "@smithy/node-http-handler";

process.env.AWS_EC2_METADATA_DISABLED = "true";
const credentials = { accessKeyId: "none", secretAccessKey: "none" };
const settings = { region: "us-east-1", credentials, authSchemePreference: ["sigv4"], maxAttempts: 1 };

/** @param {BedrockRuntimeClient} client @param {Record<string, any>} turn @param {Map<unknown, any>} calls */
async function read(client, turn, calls) {
  const command = new ConverseStreamCommand({ modelId: "demo", messages: [{ role: "user", content: [{ text: "Hello" }] }] });
  for await (const { contentBlockStart, contentBlockDelta, messageStop, metadata } of (await client.send(command)).stream ?? []) {
    const use = contentBlockStart?.start?.toolUse;
    if (use) calls.set(contentBlockStart.contentBlockIndex, { id: use.toolUseId, name: use.name, type: use.type, arguments: "" });
    const { text, reasoningContent, toolUse } = contentBlockDelta?.delta ?? {};
    turn.text += text ?? "";
    turn.reasoning += reasoningContent?.text ?? "";
    if (reasoningContent?.signature) turn.signatures.push(reasoningContent.signature);
    if (reasoningContent?.redactedContent) turn.signatures.push(Buffer.from(reasoningContent.redactedContent).toString("base64"));
    if (toolUse) calls.get(contentBlockDelta?.contentBlockIndex).arguments += toolUse.input ?? "";
    if (messageStop) turn.finish_raw = messageStop.stopReason;
    if (metadata?.usage) {
      const { inputTokens = 0, cacheReadInputTokens = 0, cacheWriteInputTokens = 0, outputTokens } = metadata.usage;
      turn.usage = { input_tokens: inputTokens + cacheReadInputTokens + cacheWriteInputTokens, output_tokens: outputTokens };
    }
  }
}

/** An error frame is thrown as a plain `Error`, with its code as the name. @param {Error} error */
const isServers = (error) => error instanceof BedrockRuntimeServiceException || (error.constructor === Error && error.name !== "Error");

const { version } = JSON.parse(readFileSync(new URL("../node_modules/@aws-sdk/client-bedrock-runtime/package.json", import.meta.url), "utf8"));
const reports = ["text", "reasoning", "tool_calls", "signatures", "finish", "usage", "error"];
console.log(JSON.stringify({ protocol: 1, name: "aws-sdk-js", version, input: "url", dialects: ["bedrock"], reports }));
for await (const line of createInterface({ input: process.stdin })) {
  const { id, url } = JSON.parse(line);
  const turn = { outcome: "complete", text: "", reasoning: "", signatures: [] };
  // By default this client speaks HTTP/2, and the kit serves HTTP/1.1.
  const client = new BedrockRuntimeClient({ ...settings, endpoint: url, requestHandler: new NodeHttpHandler() });
  const calls = new Map();
  await read(client, turn, calls).catch((error) => {
    console.error(String(error));
    Object.assign(turn, isServers(error) ? { outcome: "error", error: { code: error.name } } : { outcome: "broken" });
  });
  client.destroy();
  const tool_calls = [...calls.values()].filter(({ type }) => type !== "server_tool_use");
  console.log(JSON.stringify({ id, transcript: { ...turn, tool_calls } }));
}
