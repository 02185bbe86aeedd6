// An agent that does what its step's prompt says, as `Script: {json}`, and reports what it saw. It is no model.
import { existsSync } from "node:fs";
import { request as post } from "node:http";
import { json, text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

const prompt = await text(process.stdin);
const line = (label) => JSON.parse(prompt.match(new RegExp(`^${label}: (.*)$`, "m"))?.[1] ?? "null");
const { account, messageId } = line("Untrusted message metadata");
const { calls = [], waitFor, exit = 0, say } = line("Script");

// Loading fetch would double the cost of a start.
async function request(method, params) {
  const headers = {
    authorization: `Bearer ${process.env.GATEHOUSE_MCP_TOKEN}`,
    "content-type": "application/json",
  };
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method, params });
  const response = await new Promise((resolve) =>
    post(process.env.GATEHOUSE_MCP_URL, { method: "POST", headers }, resolve).end(body),
  );
  return (await json(response)).result;
}
const call = async (name, input) =>
  (await request("tools/call", { name, arguments: input })).structuredContent;

if (exit !== 0) process.exit(exit);
await call("email_get_message", { account, messageId });
while (waitFor && !existsSync(waitFor)) await sleep(50);
const tools = (await request("tools/list")).tools.map(({ name }) => name);
const results = [];
for (const [name, input] of calls) {
  results.push(await call(name, JSON.parse(JSON.stringify(input).replace("$trigger", messageId))));
}
console.log(say ?? JSON.stringify({ tools, results }));
