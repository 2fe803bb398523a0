// A chat route of AI SDK 4 with one tool. Arguments: its port, and the model's.
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { createOpenAI } from "@ai-sdk/openai";
import { streamText, tool } from "ai";
import { z } from "zod";

const [port, modelPort] = process.argv.slice(2);
const openai = createOpenAI({ baseURL: `http://127.0.0.1:${modelPort}/v1`, apiKey: "none", compatibility: "strict" });
const get_weather = tool({ parameters: z.object({ city: z.string() }), execute: async ({ city }) => `4 degrees in ${city}` });

createServer(async (request, response) => {
  const { messages } = /** @type {{ messages: import("ai").Message[] }} */ (await json(request));
  const result = streamText({ model: openai("scripted"), messages, tools: { get_weather }, maxSteps: 3, maxRetries: 0 });
  result.pipeDataStreamToResponse(response);
}).listen(Number(port), "127.0.0.1");
