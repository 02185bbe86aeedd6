import { expect, test } from "vitest";
import { contractOversight } from "../../endpoints/contract-oversight/index.ts";
import { contract, entry, GOOD_FRIDAY } from "../contracts/rows.ts";
import { ownSandbox, sharedSandbox } from "../support/sandbox.ts";

const APRIL = { from: "2025-04-01", to: "2025-04-30" };
const TENANT = {
  mail: [],
  contracts: [contract(1)],
  entries: [entry(1, "2025-03-31"), entry(1, "2025-04-01", "OffSiteHalf")],
  holidays: [GOOD_FRIDAY],
};
const sandbox = sharedSandbox(TENANT);

test.each([
  ["calendar", "contractor", ["get_calendar"]],
  ["oversight", "manager", ["get_calendar", "get_contract_health"]],
] as const)(
  "%s lists a widget for each tool that names one, and serves nothing else",
  async (endpoint, user, names) => {
    const { client, tools } = await sandbox.connect(endpoint, user);
    const drawn: any[] = tools.filter(({ _meta }) => _meta);
    expect(drawn).toMatchObject(names.map((name) => ({ name, annotations: { readOnlyHint: true } })));
    expect((await client.listResources()).resources).toMatchObject(
      drawn.map(({ _meta }) => ({ uri: _meta.ui.resourceUri, mimeType: "text/html;profile=mcp-app" })),
    );
    await expect(client.readResource({ uri: "ui://gatehouse/other" })).rejects.toMatchObject({
      code: -32_002,
    });
  },
);

test("a widget's data travels beside the result, which the model gets without it", async () => {
  const { client } = await sandbox.connect("calendar", "contractor");
  const result = await client.callTool({ name: "get_calendar", arguments: { contractId: 1, ...APRIL } });
  const shared = {
    entries: [{ date: "2025-04-01", type: "OffSiteHalf" }],
    holidays: [{ date: "2025-04-18" }],
  };
  expect(result).toMatchObject({ structuredContent: shared, _meta: { calendar: { ...APRIL, ...shared } } });
  expect(JSON.stringify([result.content, result.structuredContent])).not.toContain("_meta");
});

test.each([
  ["get_my_contracts", {}],
  ["list_contracts", {}],
  ["get_calendar", { contractId: 1, ...APRIL }],
  ["report_days", APRIL],
  ["reconcile_contract_days", {}],
  ["get_contract_health", {}],
  ["audit_contract_data", {}],
])("the citation of %s finds a contract's code and its page", async (name, input) => {
  const { items, title } = contractOversight.tools.find((tool) => tool.name === name)!.citation!;
  const answer = await (await sandbox.connect("oversight", "manager")).call(name, input);
  expect([answer[items.slice(2)]].flat()).toMatchObject([
    { [title.slice(2)]: "C-1", url: `${sandbox.url}/console/contracts/1` },
  ]);
});

test.each([{ console: null }, { contracts: { endpoints: ["calendar"] } }])(
  "with %j there is no page, and so no link",
  async (config) => {
    const agent = await (await ownSandbox({ ...TENANT, config })).connect("calendar", "contractor");
    const report = await agent.call("report_days", APRIL);
    expect(report.rows).toHaveLength(1);
    expect(JSON.stringify(report)).not.toContain("/console");
  },
);
