import { execFile } from "node:child_process";
import { cpSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { connectMcp } from "../../src/server/mcp.ts";
import { gatehouse } from "../support/cli.ts";
import { send, toolCall } from "../support/http.ts";
import { configLike } from "../support/replica.ts";
import { sharedSandbox } from "../support/sandbox.ts";
import { serveWarm } from "../support/warm/pool.mjs";

const run = promisify(execFile);
const sandbox = sharedSandbox();
const copy = mkdtempSync(join(tmpdir(), "gatehouse-test-"));
const main = join(copy, "dist/src/cli/main.js");
afterAll(() => rmSync(copy, { recursive: true }));

let config: string;
let url: string;

async function cli(...args: string[]) {
  expect(await gatehouse([...args, "--config", config], { main })).toMatchObject({ status: 0 });
}

/** Does what a contributor would, in a copy of the source: adds a folder, lists it, and builds. */
async function buildWithFourthEndpoint() {
  for (const name of ["domain", "endpoints", "src", "sandbox", "skills", "package.json", "tsconfig.json"]) {
    cpSync(name, join(copy, name), { recursive: true });
  }
  symlinkSync(resolve("node_modules"), join(copy, "node_modules"), "junction");
  const edit = (file: string, change: (text: string) => string) =>
    writeFileSync(join(copy, file), change(readFileSync(join(copy, file), "utf8")));

  cpSync("test/project/fourth-endpoint", join(copy, "endpoints/closures"), { recursive: true });
  edit("endpoints/closures/index.ts", (text) => text.replaceAll("../../../", "../../"));
  edit("endpoints/index.ts", (text) =>
    text.replace(
      "const DECLARED = [",
      'import { closures, undecided } from "./closures/index.ts";\n$&closures, undecided, ',
    ),
  );
  await run(process.execPath, [resolve("node_modules/typescript/bin/tsc")], { cwd: copy });
}

beforeAll(async () => {
  await buildWithFourthEndpoint();
  const { siteUrl } = parse(readFileSync(sandbox.config, "utf8")).contracts;
  config = configLike(sandbox, { closures: { siteUrl } });
  const server = await serveWarm({ main, config });
  url = server.url;
  return () => server.stop("SIGTERM");
});

async function connect() {
  const client = await connectMcp(`${url}/mcp/closures`, await sandbox.token("hr"));
  onTestFinished(() => client.close());
  return {
    toolNames: async () => (await client.listTools()).tools.map(({ name }) => name),
    call: async (name: string, input = {}): Promise<any> =>
      (await client.callTool({ name, arguments: input })).structuredContent,
  };
}

test.each([
  ["/mcp/undecided", "hr", 403],
  ["/mcp/undecided", "service", 403],
  ["/mcp/closures", "service", 403],
  ["/mcp/closures", "hr", 200],
])("%s admits only whom it declares: %s gets %i", async (path, user, status) => {
  const token = await sandbox.token(user);
  expect((await send(url + path, { token, body: toolCall("list_closures") })).status).toBe(status);
});

test("a caller with no token is sent to its metadata", async () => {
  const { status, headers } = await send(`${url}/mcp/closures`, { body: toolCall("list_closures") });
  const [, metadata] = /resource_metadata="(.+?)"/.exec(headers["www-authenticate"])!;
  expect(status).toBe(401);
  expect(await (await fetch(metadata!)).json()).toMatchObject({
    resource: `${url}/mcp/closures`,
    resource_name: "Gatehouse closures",
  });
});

test("a write waits for approval by default, is then made once, and is audited", async () => {
  const { call } = await connect();
  const input = { title: "Stocktaking" };
  const copies = async () => JSON.stringify(await sandbox.state()).split(input.title).length - 1;

  const asked = await call("add_closure", input);
  expect([asked.outcome, await copies()]).toEqual(["approval_required", 0]);
  await cli("approvals", "approve", asked.approvalId);
  expect(await call("add_closure", input)).toMatchObject({ outcome: "ok", ...input });
  expect(await copies()).toBe(1);
  expect((await call("list_closures")).titles).toContain(input.title);

  const records = (await sandbox.audit()).filter(({ tool }) => tool === "add_closure");
  expect(records).toMatchObject([
    { endpoint: "closures", outcome: "approval_required" },
    { endpoint: "closures", outcome: "intent" },
    { endpoint: "closures", outcome: "ok", items: ["closure"], arguments: input },
  ]);
});

test("an operator can disable its connector", async () => {
  const { call, toolNames } = await connect();
  expect(await toolNames()).toEqual(["list_closures", "add_closure"]);
  await cli("permissions", "connector", "office", "disabled");
  onTestFinished(async () => {
    await cli("permissions", "connector", "office", "default");
  });
  expect(await toolNames()).toEqual([]);
  expect((await call("list_closures")).code).toBe("forbidden");
});

test("its settings are checked", async () => {
  const file = configLike(sandbox, { closures: { siteUrl: "nowhere" } });
  expect(await gatehouse(["serve", "--config", file], { main })).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("closures.siteUrl: must be an https:// URL"),
  });
});

test("init requests its tools' Microsoft permissions", async () => {
  const id = "11111111-1111-4111-8111-111111111111";
  const flags = `--endpoints closures --public-url https://g.example --tenant-id ${id} --client-id ${id}`;
  expect(await gatehouse(["init", ...flags.split(" ")], { main, cwd: copy })).toMatchObject({ status: 0 });
  expect(readFileSync(join(copy, "entra-server.json"), "utf8")).toContain("8000-000000000004");
  expect(readFileSync(join(copy, "gatehouse.yaml"), "utf8")).toContain("\nclosures: {}");
});
