// Plays the calls that a scenario has recorded, with its run's own token and no model. It is started once for each
// conversation, so it loads no library.
import { readFile, writeFile } from "node:fs/promises";
import { request } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { PENDING_LABEL } from "../../../domain/runs/prompt.ts";

const [folder = ""] = process.argv.slice(2);
const prompt = await text(process.stdin);
const rows: { id: string }[] = JSON.parse(prompt.split(PENDING_LABEL).at(-1)?.split("\n")[0] ?? "");

for (const { id } of rows) await call("email_get_message", { messageId: id });
for (const { id } of rows) {
  const file = join(folder, id);
  const calls: { tool: string }[] = JSON.parse(await readFile(file, "utf8"));
  for (const [at, { tool, ...input }] of calls.entries()) {
    if (tool === "crash") {
      await writeFile(file, JSON.stringify(calls.slice(at + 1)));
      process.exit(1);
    }
    await call(tool, input);
  }
}

function call(name: string, input: object): Promise<unknown> {
  const headers = {
    authorization: `Bearer ${process.env.GATEHOUSE_MCP_TOKEN}`,
    accept: "application/json, text/event-stream",
    "content-type": "application/json",
  };
  const body = { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: input } };
  return new Promise((resolve, reject) => {
    request(process.env.GATEHOUSE_MCP_URL ?? "", { method: "POST", headers }, (response) =>
      resolve(text(response).then(console.log)),
    )
      .on("error", reject)
      .end(JSON.stringify(body));
  });
}
