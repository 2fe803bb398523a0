// From this folder, the name resolves to version 4.
export { createWorkersAI } from "workers-ai-provider";
