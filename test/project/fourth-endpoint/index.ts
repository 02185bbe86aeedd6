import { z } from "zod";
import { failed } from "../../../domain/tool-error.ts";
import { defineEndpoint } from "../../../endpoints/endpoint.ts";
import type { MicrosoftPorts } from "../../../endpoints/ports.ts";
import { httpsUrl } from "../../../endpoints/settings.ts";
import { readTool, writeTool } from "../../../endpoints/tool.ts";

const schema = z.strictObject({ siteUrl: httpsUrl });
type Ports = MicrosoftPorts<z.output<typeof schema>>;

const ITEMS = "web/lists/getbytitle('Holidays')/items";

async function titles({ site, settings }: Ports) {
  const found: string[] = [];
  for await (const page of site(settings.siteUrl).pages<{ Title: string }>(`${ITEMS}?$select=Title`)) {
    found.push(...page.map(({ Title }) => Title));
  }
  return found;
}

const listClosures = readTool({
  name: "list_closures",
  title: "List closures",
  microsoft: { permissions: ["SharePoint Sites.Selected"], siteRole: "read" },
  description: "The days on which the office is closed.",
  input: {},
  output: { titles: z.array(z.string()) },
  audited: [],
  run: async (_input, ports: Ports) => ({ titles: await titles(ports) }),
});

const addClosure = writeTool({
  name: "add_closure",
  title: "Add a closure",
  microsoft: {
    permissions: [
      "SharePoint Sites.Selected",
      { api: "Graph", name: "Example.Read", delegated: "00000000-0000-4000-8000-000000000004" },
    ],
    siteRole: "write",
  },
  description: "Closes the office for a day.",
  confirmation: "Add this closure?",
  destructive: false,
  input: { title: z.string() },
  output: { title: z.string() },
  audited: ["title"],
  leases: () => ["closures"],
  plan: async ({ title }) => ({ title }),
  preview: (plan) => plan,
  async apply({ title }, ports: Ports) {
    const body = { Title: title, HolidayDate: "2030-01-02T00:00:00Z", Country: "GB" };
    await ports.site(ports.settings.siteUrl).write({ method: "POST", path: ITEMS, body });
    if (!(await titles(ports)).includes(title)) throw failed("not_added", "The closure did not read back.");
    ports.recordWrite("closure");
    return { title };
  },
});

/** Says nothing of who is admitted, or of whether its writes need approval. */
export const undecided = defineEndpoint({
  name: "undecided",
  path: "/mcp/undecided",
  purpose: "HR records office closures",
  instructions: "Lists and adds office closures.",
  settings: { key: "closures", schema },
  connectors: [{ name: "office", description: "Office closures" }],
  ports: "microsoft",
  tools: [listClosures, addClosure],
});

export const closures = { ...undecided, name: "closures", path: "/mcp/closures", admits: { users: true } };
