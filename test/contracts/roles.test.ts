import { describe, expect, test } from "vitest";
import { sharedSandbox } from "../support/sandbox.ts";
import { at, bytesOf, contract, entry, on, requestsOf, weekdaysFrom } from "./rows.ts";

const ENTRA_OWNERS = "5a1e0000-0000-4000-a000-0000000000aa";
const crowd = Array.from({ length: 16 }, (_, index) => ({
  id: 101 + index,
  user: `user${index}`,
  days: index + 1,
}));
const SECRET = {
  ContractCode: "SECRET-1",
  Title: "Secret",
  FrameworkContract: "SECRET-F",
  Vendor: "Secret Ltd",
  ContractManager: at("secret.boss"),
};

const sandbox = sharedSandbox({
  throttling: false,
  contracts: [
    contract(1),
    contract(2, { ...SECRET, Contractor: at("secret.worker") }),
    contract(3, { Contractor: at("shared") }),
    contract(4, { ...SECRET, Contractor: at("shared") }),
    contract(5, { Contractor: at("both"), ContractManager: at("other") }),
    contract(6, { Contractor: at("jose"), ContractManager: at("both") }),
    contract(7, { Contractor: at("josefa"), Status: "Closed" }),
    ...crowd.map(({ id, user }) => contract(id, { Contractor: at(user), ContractManager: at("other") })),
  ],
  entries: [
    entry(2, "2025-03-03"),
    entry(3, "2025-03-04"),
    { ...entry(4, "2025-03-04", "OffSiteHalf"), Note: "secret" },
    entry(4, "2025-03-05"),
    entry(999, "2025-03-06"),
    ...crowd.flatMap(({ id, days }) => weekdaysFrom("2025-02-03", days).map((date) => entry(id, date))),
  ],
  names: { [at("jose")]: "José Sample", [at("josefa")]: "Josefa Sample" },
  config: { contracts: { groups: { finance: "Accounts" } } },
  groups: {
    Accounts: [at("accountant")],
    HR: [at("hr")],
    "Contract Managers": [at("newcomer")],
    "Contracts Owners": [at("owner")],
  },
});

const PORTFOLIO_TOOLS = [
  "list_contracts",
  "reconcile_contract_days",
  "get_contract_health",
  "audit_contract_data",
];
const ids = (answer: any) =>
  answer.contracts.map(({ id }: any) => id).toSorted((a: number, b: number) => a - b);
const withoutId = (answer: any) => ({ ...answer, correlationId: undefined });

test.each([
  ["contractor", ["Contractor"], 1],
  ["manager", ["Contract manager"], 2],
  ["newcomer", ["Contract manager"], 0],
  ["both", ["Contractor", "Contract manager"], 2],
  ["hr", ["HR"], 22],
  ["accountant", ["Finance"], 22],
  ["admin", ["Site admin"], 22],
  ["owner", ["Site admin"], 22],
  ["nobody", [], 0],
])("%s has the roles %j and sees %i open contracts", async (user, roles, total) => {
  const agent = await sandbox.connect("calendar", user);
  expect(await agent.call("get_my_contracts")).toMatchObject({ roles, total });
});

test("each endpoint has its own tools, within the size a model should pay for", async () => {
  const calendar = await sandbox.connect("calendar", "contractor");
  const oversight = await sandbox.connect("oversight", "contractor");
  const reads = ["get_my_contracts", "list_contracts", "get_calendar", "get_holidays", "report_days"];
  expect(calendar.tools.map(({ name }) => name)).toEqual([...reads, "book_days", "remove_days"]);
  expect(oversight.tools.map(({ name }) => name)).toEqual([
    ...reads,
    ...PORTFOLIO_TOOLS.slice(1),
    "save_reconciliation",
  ]);
  expect(Math.max(bytesOf(calendar.tools), bytesOf(oversight.tools))).toBeLessThan(16_000);
  expect((await oversight.call("book_days", on("2025-03-03"))).code).toBe("unknown_tool");
});

test.each(["contractor", "nobody"])("%s is refused oversight, whatever the contract", async (user) => {
  const agent = await sandbox.connect("oversight", user);
  for (const tool of PORTFOLIO_TOOLS) expect((await agent.call(tool)).code).toBe("forbidden");
  for (const tool of [...PORTFOLIO_TOOLS.slice(1), "save_reconciliation"]) {
    for (const contractId of [1, 2, 999])
      expect((await agent.call(tool, { contractId })).code).toBe("forbidden");
  }
});

test("finance may not save", async () => {
  const accountant = await sandbox.connect("oversight", "accountant");
  expect(await accountant.call("save_reconciliation", { contractId: 1 })).toMatchObject({
    code: "forbidden",
    message: expect.stringContaining("finance has read-only access"),
  });
});

test("someone who is both oversees only what they manage", async () => {
  const both = await sandbox.connect("oversight", "both");
  for (const tool of PORTFOLIO_TOOLS) expect(ids(await both.call(tool))).toEqual([6]);
  expect((await both.call("save_reconciliation", { contractId: 5 })).code).toBe("not_found");
});

describe("a contract the caller may not see", () => {
  const day = on("2025-03-03");

  test.each([
    ["calendar", "contractor", "get_calendar", day],
    ["calendar", "contractor", "book_days", day],
    ["calendar", "contractor", "remove_days", day],
    ["oversight", "manager", "get_calendar", day],
    ["oversight", "manager", "reconcile_contract_days", {}],
    ["oversight", "manager", "get_contract_health", {}],
    ["oversight", "manager", "audit_contract_data", {}],
    ["oversight", "manager", "save_reconciliation", {}],
  ] as const)("is like one that does not exist: %s, %s, %s", async (endpoint, user, tool, input) => {
    const agent = await sandbox.connect(endpoint, user);
    const hidden = await agent.call(tool, { ...input, contractId: 2 });
    expect(hidden.code).toBe("not_found");
    expect(withoutId(hidden)).toEqual(withoutId(await agent.call(tool, { ...input, contractId: 999 })));
  });

  test.each(PORTFOLIO_TOOLS)("leaves no trace in %s, its filters or its cursor", async (tool) => {
    const manager = await sandbox.connect("oversight", "manager");
    const answer = await manager.call(tool, { includeClosed: true });
    expect(ids(answer)).toEqual([1, 3, 7]);
    expect(answer.total ?? answer.summary.total).toBe(3);
    expect(JSON.stringify(answer)).not.toMatch(/secret|2025-03-0[356]|entriesWithoutContract/i);

    const probes = {
      vendor: "Secret",
      manager: "secret",
      contractor: "secret",
      code: "SECRET-1",
      framework: "SECRET-F",
      cursor: "2",
    };
    for (const [key, value] of Object.entries(probes)) {
      expect(withoutId(await manager.call(tool, { [key]: value }))).toEqual(
        withoutId(await manager.call(tool, { [key]: "999" })),
      );
    }
  });

  test.each(PORTFOLIO_TOOLS)("is in no group of %s, and is no similar vendor", async (tool) => {
    const manager = await sandbox.connect("oversight", "manager");
    for (const groupBy of ["contractor", "vendor", "framework", "manager", "country"]) {
      const answer = await manager.call(tool, { groupBy, includeClosed: true });
      expect(
        answer.groups.reduce((sum: number, group: any) => sum + (group.total ?? group.contracts), 0),
      ).toBe(3);
      expect(JSON.stringify(answer)).not.toMatch(/secret/i);
    }
    expect(await manager.call(tool, { vendor: "Secret Holdings" })).not.toHaveProperty("similarVendors");
    const hr = await sandbox.connect("oversight", "hr");
    expect((await hr.call(tool, { vendor: "Secret Holdings" })).similarVendors).toEqual(["Secret Ltd"]);
  });

  test("still counts for double booking, which reveals only the date", async () => {
    const manager = await sandbox.connect("oversight", "manager");
    const [row] = (await manager.call("reconcile_contract_days", { contractId: 3 })).contracts;
    expect(row.status).toBe("Cannot reconcile");
    expect(row.findings).toEqual([{ kind: "double_booking", count: 1, dates: ["2025-03-04"] }]);
  });
});

test("several people of one name are offered, and an option picks one", async () => {
  const hr = await sandbox.connect("oversight", "hr");
  const asked = await hr.call("list_contracts", { contractor: "jose", includeClosed: true });
  expect(asked).toMatchObject({
    outcome: "needs_choice",
    options: [
      { name: "José Sample", contractor: at("jose") },
      { name: "Josefa Sample", contractor: at("josefa") },
    ],
  });
  expect(ids(await hr.call("list_contracts", { contractor: asked.options[0].contractor }))).toEqual([6]);
  expect(ids(await hr.call("list_contracts", { contractor: " JOSE  sample", includeClosed: true }))).toEqual([
    6,
  ]);
});

test("sixteen interleaved users each get their own data, read under their own token", async () => {
  const agents = await Promise.all(crowd.map(({ user }) => sandbox.connect("calendar", user)));
  const requests = await requestsOf(sandbox, () =>
    Promise.all(
      [1, 2, 3].flatMap(() =>
        crowd.map(async ({ id, days }, index) => {
          expect((await agents[index]!.call("get_my_contracts")).contracts).toMatchObject([
            { id, onSite: { used: days } },
          ]);
        }),
      ),
    ),
  );
  const readers = requests.flatMap(
    ({ url, user }) =>
      /ContractId eq (\d+)/
        .exec(url)
        ?.slice(1)
        .map((id) => `${id} ${user}`) ?? [],
  );
  expect(new Set(readers)).toEqual(new Set(crowd.map(({ id, user }) => `${id} ${at(user)}`)));
});

describe("with a role's group in Entra", () => {
  const entra = sharedSandbox({
    contracts: [contract(1)],
    entries: [],
    entraGroups: { [ENTRA_OWNERS]: [at("boss")] },
    config: { contracts: { groups: { owners: ENTRA_OWNERS.toUpperCase() } } },
  });

  test("its members hold the role, and others do not", async () => {
    const rolesOf = async (user: string) =>
      (await (await entra.connect("calendar", user)).call("get_my_contracts")).roles;
    expect(await rolesOf("boss")).toEqual(["Site admin"]);
    expect(await rolesOf("owner")).toEqual([]);
  });

  test("a failed lookup is a failure, not a smaller answer", async () => {
    const boss = await entra.connect("calendar", "boss");
    await entra.fault({ method: "POST", path: "checkMemberGroups", effect: "503", times: 99, retryAfter: 0 });
    expect(await boss.call("get_my_contracts")).toMatchObject({
      outcome: "failed",
      code: "upstream_unavailable",
    });
  });
});
