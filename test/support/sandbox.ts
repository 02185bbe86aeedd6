import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { AjvJsonSchemaValidator } from "@modelcontextprotocol/sdk/validation/ajv";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { connectMcp, type McpClient } from "../../src/server/mcp.ts";
import { gatehouse } from "./cli.ts";
import { createDatabase, dropDatabase, inStoreOf, POSTGRES, storeFileIn, urlFor } from "./database.ts";
import { close, launch } from "./warm/sandboxes.ts";

export const PATHS = { calendar: "/mcp", oversight: "/mcp/oversight", inbox: "/mcp/inbox" };

const ajv = new AjvJsonSchemaValidator();
const compiled = new Map<string, any>();

/** The client's own validator, made to compile each output schema once and not for every connection. */
const jsonSchemaValidator = {
  getValidator(schema: object) {
    const text = JSON.stringify(schema);
    if (!compiled.has(text)) compiled.set(text, ajv.getValidator(schema));
    return compiled.get(text);
  },
};

export type Sandbox = Awaited<ReturnType<typeof startSandbox>>;
export type Agent = Awaited<ReturnType<Sandbox["connect"]>>;

/** A new tenant, store and server, as `gatehouse sandbox` makes them. `tenant` is the content of its tenant file. */
export async function startSandbox(tenant: object = {}) {
  const data = await mkdtemp(join(tmpdir(), "gatehouse-test-"));
  const tenantFile = join(data, "tenant.json");
  await writeFile(tenantFile, JSON.stringify(POSTGRES ? await withDatabase(tenant, data) : tenant));
  const ready = await launch(data, tenantFile);
  const clients: McpClient[] = [];

  /** One request to the control API. Text and bytes go as they are, anything else as JSON. */
  async function control(method: string, path: string, body?: unknown): Promise<any> {
    const isRaw = typeof body === "string" || body instanceof Uint8Array;
    const response = await fetch(ready.control + path, {
      method,
      headers: { "content-type": isRaw ? "message/rfc822" : "application/json" },
      body: isRaw ? body : JSON.stringify(body),
    });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${text}`);
    return text === "" ? undefined : JSON.parse(text);
  }

  /** A bare name, such as "hr", is an account at contoso.example. */
  async function token(user: string, claims?: object): Promise<string> {
    const account = user.includes("@") || user === "service" ? user : `${user}@contoso.example`;
    return (await control("POST", "/token", { user: account, claims })).token;
  }

  const cli = (...command: string[]) => gatehouse([...command, "--config", ready.config]);

  return {
    ...ready,
    controlUrl: ready.control,
    data,
    control,
    token,
    cli,
    /** The tenant's state, or only these parts of it, which is much quicker. */
    state: (...parts: string[]) => control("GET", `/state?${parts.map((part) => `only=${part}`).join("&")}`),
    requests: (): Promise<any[]> => control("GET", "/requests"),
    fault: (fault: object) => control("POST", "/faults", fault),
    log: () => readFile(join(data, "server.log"), "utf8"),

    /** Kills the server and starts another, then skips the wait for the dead one's leases to expire. */
    async crash() {
      const held = await inStoreOf({ data }, "select holder from leases");
      await control("POST", "/restart");
      for (const { holder } of held)
        await inStoreOf({ data }, `update leases set expires = 0 where holder = '${holder}'`);
    },

    async audit(...filter: string[]): Promise<any[]> {
      const { stdout } = await cli("audit", "list", "--json", ...filter);
      return stdout
        .split("\n")
        .filter(Boolean)
        .map((record) => JSON.parse(record));
    },

    /** A real MCP client. It has listed the tools, so it checks every result against its output schema. */
    async connect(endpoint: keyof typeof PATHS, user: string, claims?: object) {
      const client = await connectMcp(ready.url + PATHS[endpoint], await token(user, claims), {
        jsonSchemaValidator,
      });
      clients.push(client);
      const { tools } = await client.listTools();
      return {
        client,
        tools,
        async call(name: string, input: Record<string, unknown> = {}): Promise<any> {
          const { content, structuredContent, isError }: any = await client.callTool({
            name,
            arguments: input,
          });
          expect(content).toEqual([{ type: "text", text: JSON.stringify(structuredContent) }]);
          expect(isError === true).toBe(["refused", "failed"].includes(structuredContent.outcome));
          return structuredContent;
        },
      };
    },

    async stop() {
      await Promise.all(clients.map((client) => client.close()));
      await close(data);
      if (POSTGRES) await dropDatabase(storeFileIn(data));
      await rm(data, { recursive: true, force: true });
    },
  };
}

async function withDatabase({ config, ...tenant }: any, data: string) {
  await createDatabase(storeFileIn(data));
  await writeFile(join(data, "store.url"), urlFor(storeFileIn(data)));
  return {
    ...tenant,
    config: { ...config, store: { file: null, url: { file: "store.url" }, ...config?.store } },
  };
}

/** One sandbox for every test in the enclosing file or group. */
export function sharedSandbox(tenant: object = {}): Sandbox {
  const sandbox = {} as Sandbox;
  beforeAll(async () => void Object.assign(sandbox, await startSandbox(tenant)));
  afterAll(() => sandbox.stop());
  return sandbox;
}

/** A sandbox for the running test alone. */
export async function ownSandbox(tenant: object = {}): Promise<Sandbox> {
  const sandbox = await startSandbox(tenant);
  onTestFinished(() => sandbox.stop());
  return sandbox;
}
