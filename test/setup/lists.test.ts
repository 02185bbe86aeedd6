import { readFile, writeFile } from "node:fs/promises";
import { describe, expect, test } from "vitest";
import { ownSandbox, sharedSandbox } from "../support/sandbox.ts";
import { addColumn, create, NO_LISTS, schemaOf, setup, sharePointWrites } from "./site.ts";

const USED_DAYS = ["OnSiteUsedDays", "OffSiteUsedDays"];
const RECONCILIATION = [
  "ReconciliationStatus",
  "ReconciliationDetails",
  "ReconciledAt",
  "ReconciledBy",
  "ReconciledThrough",
  "ReconciledFingerprint",
];
const statesOf = (steps) => [...new Set(steps.map(({ state }) => state))];
const actionsOf = (steps) => steps.map(({ action }) => action);

describe("from an empty site", () => {
  const empty = sharedSandbox({ columns: NO_LISTS });
  let planned: any;
  let provisioned: any;

  test("a dry run lists every change and makes none", async () => {
    planned = await setup(empty, "--dry-run");
    expect(planned).toMatchObject({ status: 0, dryRun: true, ready: false });
    expect(statesOf(planned.steps)).toEqual(["planned"]);
    expect(await sharePointWrites(empty)).toEqual([]);
    expect(await schemaOf(empty)).toEqual({});
  });

  test("a run makes those changes, and is audited", async () => {
    const run = await setup(empty);
    expect(run).toMatchObject({ status: 0, ready: true });
    expect(run.steps).toEqual(planned.steps.map((step) => ({ ...step, state: "done" })));

    provisioned = await schemaOf(empty);
    const where = (isSo) =>
      Object.entries<any>(provisioned).flatMap(([list, columns]) =>
        Object.entries(columns).flatMap(([name, column]) => (isSo(column) ? `${list}.${name}` : [])),
      );
    expect(where((column) => column.indexed)).toEqual([
      "Contracts.Contractor",
      "Contracts.ContractManager",
      "CalendarEntries.Contract",
      "CalendarEntries.EntryDate",
      "Holidays.HolidayDate",
    ]);
    const hidden = RECONCILIATION.map((name) => `Contracts.${name}`);
    expect(where((column) => !column.showInNewForm)).toEqual(hidden);
    expect(where((column) => !column.showInEditForm)).toEqual(hidden);
    expect(where((column) => column.dateOnly === false)).toEqual(["Contracts.ReconciledAt"]);
    expect(provisioned.CalendarEntries.Contract).toMatchObject({ type: "Lookup", lookupList: "Contracts" });
    expect(provisioned.Contracts.Status.choices).toEqual(["Draft", "Active", "Closed"]);
    for (const name of USED_DAYS) expect(provisioned.Contracts).not.toHaveProperty(name);

    const records = await empty.audit("--tool", "setup");
    expect(records.map(({ outcome }) => outcome)).toEqual(["ok", "intent", "ok"]);
    expect(records[2].items).toEqual(actionsOf(run.steps));
  });

  test("a second run writes nothing", async () => {
    await empty.control("DELETE", "/requests");
    const { status, stdout } = await empty.cli("setup");
    expect({ status, stdout }).toEqual({ status: 0, stdout: expect.stringContaining("Nothing to do") });
    expect(await sharePointWrites(empty)).toEqual([]);
    expect(await schemaOf(empty)).toEqual(provisioned);
  });

  test("the server can book and reconcile on the lists it made", async () => {
    await empty.control("POST", "/contracts", {
      Title: "C-1",
      Contractor: "contractor@contoso.example",
      ContractManager: "manager@contoso.example",
      StartDate: "2027-01-01",
      LatestExecutionDate: "2099-12-31",
      OnSiteTargetDays: 1,
      OffSiteTargetDays: 0,
      Country: "GB",
      Status: "Active",
    });
    expect(await setup(empty, "--holidays", "GB-ENG", "--years", "2027")).toMatchObject({ status: 0 });
    const contractor = await empty.connect("calendar", "contractor");
    await contractor.call("book_days", { from: "2027-08-27", to: "2027-08-31" });
    const manager = await empty.connect("oversight", "manager");
    await manager.call("save_reconciliation", { contractId: 1 });

    const { entries, contracts } = await empty.state();
    expect(entries.map(({ EntryDate }) => EntryDate).sort()).toEqual(["2027-08-27", "2027-08-31"]);
    expect(contracts[0].ReconciliationStatus).toBe("Over target");
  });

  test("a half-provisioned site ends the same, with its rows untouched", async () => {
    const half = await ownSandbox({
      columns: {
        contracts: { omit: ["Vendor", "Status", ...RECONCILIATION, ...USED_DAYS], unindexed: ["Contractor"] },
        entries: { omit: ["Contract"], unindexed: ["EntryDate"] },
        holidays: null,
      },
    });
    await addColumn(half, "Contracts", '<Field Type="User" Name="ReconciledBy" DisplayName="Checked by" />');
    const before = await half.state();
    expect(before.contracts.length).toBeGreaterThan(0);

    expect(await setup(half)).toMatchObject({ status: 0, ready: true });
    expect(await setup(half)).toMatchObject({ status: 0, steps: [] });
    expect(await schemaOf(half)).toEqual(provisioned);
    expect(await half.state()).toMatchObject({ contracts: before.contracts, entries: before.entries });
  });

  test("two runs at once make nothing twice", async () => {
    const site = await ownSandbox({ columns: NO_LISTS, latencyMs: 10 });
    const runs = await Promise.all([setup(site), setup(site)]);
    expect(runs.map(({ status }) => status)).toEqual([0, 0]);
    expect(await schemaOf(site)).toEqual(provisioned);
  });

  test("a write whose answer is lost is read back, and one that never arrived is left for the next run", async () => {
    const site = await ownSandbox({ columns: NO_LISTS });
    await site.fault({ method: "POST", path: "web/lists", effect: "applied-then-504", times: 3 });
    await site.fault({ method: "POST", path: "Holidays')/fields", effect: "reset", times: 1 });

    const first = await setup(site);
    expect(first).toMatchObject({ status: 1, ready: false });
    expect(first.steps.filter(({ state }) => state !== "done")).toEqual([
      {
        action: "Add the column Holidays.HolidayDate",
        state: "failed",
        reason: expect.stringContaining("again"),
      },
    ]);
    expect(await sharePointWrites(site)).toHaveLength(first.steps.length);
    expect((await site.audit()).at(-1)).toMatchObject({ outcome: "failed", code: "setup_incomplete" });

    expect(actionsOf((await setup(site)).steps)).toEqual(["Add the column Holidays.HolidayDate"]);
    expect(await schemaOf(site)).toEqual(provisioned);
  });
});

test("configured names are the ones created", async () => {
  const site = await ownSandbox({
    columns: NO_LISTS,
    config: {
      contracts: {
        lists: { contracts: "O'Neill & Co #1", entries: "Days worked" },
        columns: { contracts: { vendor: "Supplier" }, entries: { contract: "Engagement" } },
      },
    },
  });
  expect(await setup(site)).toMatchObject({ status: 0, ready: true });
  const schema = await schemaOf(site);
  expect(Object.keys(schema)).toEqual(["O'Neill & Co #1", "Days worked", "Holidays"]);
  expect(schema["O'Neill & Co #1"]).toHaveProperty("Supplier");
  expect(schema["O'Neill & Co #1"]).not.toHaveProperty("Vendor");
  expect(schema["Days worked"].Engagement).toMatchObject({ lookupList: "O'Neill & Co #1", indexed: true });
});

test("columns that are in the way are reported and left alone, and the rest is done", async () => {
  const site = await ownSandbox({
    columns: {
      contracts: { omit: ["HoursPerDay", "ContractCode", "Vendor", "ReconciliationDetails"] },
      entries: { omit: ["Contract"] },
      holidays: { omit: ["HolidayDate"] },
    },
  });
  const add = (list, name, rest) => addColumn(site, list, `<Field Name="${name}" ${rest} />`);
  await add("Contracts", "field_1", 'Type="Text" DisplayName="Contract code"');
  await add("Contracts", "HoursPerDay", 'Type="Text" DisplayName="Hours"');
  await add("Contracts", "ReconciliationDetails", 'Type="Note" RichText="TRUE" DisplayName="Details"');
  await add("CalendarEntries", "Contract", 'Type="Lookup" List="Lists/Holidays" DisplayName="Contract"');
  await add("Holidays", "HolidayDate", 'Type="Text" DisplayName="Date"');
  const [before, { holidays }] = [await schemaOf(site), await site.state()];

  const { status, steps } = await setup(site, "--holidays", "BE");
  expect(status).toBe(1);
  expect(steps.filter(({ state }) => state === "blocked").map(({ reason }) => reason)).toEqual([
    expect.stringContaining("set contracts.columns.contracts.code to field_1"),
    expect.stringContaining('Its type is Text, where Gatehouse needs "Number"'),
    expect.stringContaining("rich text"),
    expect.stringContaining("looks up another list"),
    expect.stringContaining('Its type is Text, where Gatehouse needs "Date"'),
    "The list Holidays is not ready.",
  ]);
  const after = await schemaOf(site);
  const typesIn = (columns) => Object.entries<any>(columns).map(([name, { type }]) => [name, type]);
  expect(typesIn(after.Contracts)).toEqual([...typesIn(before.Contracts), ["Vendor", "Text"]]);
  expect(after.Contracts.ReconciliationDetails).toEqual(before.Contracts.ReconciliationDetails);
  expect([after.CalendarEntries, after.Holidays]).toEqual([before.CalendarEntries, before.Holidays]);
  expect((await site.state()).holidays).toEqual(holidays);
});

describe("what stops a run is named", () => {
  const site = sharedSandbox({ columns: NO_LISTS });

  test("no access to the site", async () => {
    await site.fault({ path: "/_api/web?", effect: "403", times: 1 });
    expect(await setup(site)).toEqual({ status: 1, stderr: expect.stringContaining("Sites.Selected") });
  });

  test("access that is enough to read only", async () => {
    await site.fault({ method: "POST", path: "/_api/", effect: "403", times: 3 });
    const { status, steps } = await setup(site);
    expect(status).toBe(1);
    expect(steps.map(({ reason }) => reason)).toEqual(
      Array(3).fill(expect.stringContaining("Sites.Selected")),
    );
  });

  test.each([
    ["a mistyped address", "/sites/contracts", "/sites/contract", "Check contracts.siteUrl"],
    ["a secret", "certificateFile: certificate.pem", "clientSecret: { file: state.key }", "certificateFile"],
  ])("%s", async (_name, right, wrong, message) => {
    const config = await readFile(site.config, "utf8");
    await writeFile(site.config, config.replace(right, wrong));
    const run = await setup(site, "--dry-run");
    await writeFile(site.config, config);
    expect(run).toEqual({ status: 1, stderr: expect.stringContaining(message) });
  });

  test("a document library with the name of the contracts list", async () => {
    await create(site, "web/lists", { Title: "Contracts", BaseTemplate: 101 });
    const { status, steps } = await setup(site);
    expect(status).toBe(1);
    expect(steps.filter(({ state }) => state !== "done").map(({ reason }) => reason)).toEqual([
      expect.stringContaining("A document library has that name. Set contracts.lists.contracts"),
      "The list Contracts must be created first.",
    ]);
  });
});
