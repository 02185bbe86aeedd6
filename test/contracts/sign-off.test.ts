import { afterEach, describe, expect, test, vi } from "vitest";
import { ownSandbox, sharedSandbox } from "../support/sandbox.ts";
import { at, contract, entry, GOOD_FRIDAY, on } from "./rows.ts";

const [NOV_3, NOV_4, NOV_30, DEC_1] = ["2025-11-03", "2025-11-04", "2025-11-30", "2025-12-01"];
const sandbox = sharedSandbox({
  throttling: false,
  contracts: [],
  entries: [],
  holidays: [GOOD_FRIDAY],
  names: { [at("boss1")]: "Anna Sample" },
});
afterEach(() => sandbox.control("DELETE", "/faults"));

let teams = 0;

/** A new manager, whose contracts each have 3 November booked. The calls are the first contractor's. */
async function teamWith(...contracts: object[]) {
  const [boss, worker] = [`boss${++teams}`, `worker${teams}`];
  const ids: number[] = [];
  for (const [index, cells] of contracts.entries()) {
    const people = { Contractor: at(`${worker}-${index}`), ContractManager: at(boss) };
    const { Id: _, ...row } = contract(teams * 10 + index, { ...people, ...cells });
    ids.push((await sandbox.control("POST", "/contracts", row)).Id);
    await sandbox.control("POST", "/entries", entry(ids[index], NOV_3));
  }
  const manager = await sandbox.connect("oversight", boss);
  const contractor = await sandbox.connect("calendar", `${worker}-0`);
  const state = () => sandbox.state();
  return {
    ids,
    manager,
    contractor,
    save: (input: object) => manager.call("save_reconciliation", input),
    saved: async () =>
      (await manager.call("reconcile_contract_days", { contractId: ids[0] })).contracts[0].saved,
    entries: async () => (await state()).entries.filter(({ ContractId }) => ContractId === ids[0]),
    column: async (name: string) =>
      (await state()).contracts.filter(({ Id }) => ids.includes(Id)).map((row) => row[name]),
  };
}

/** Starts a call, and returns once SharePoint has told its write to wait. */
async function heldBack(path: string, call: () => Promise<any>) {
  await sandbox.control("DELETE", "/requests");
  await sandbox.fault({ method: "POST", path, effect: "429", times: 1, retryAfter: 3 });
  const answer = call();
  await vi.waitUntil(async () => (await sandbox.requests()).some(({ status }) => status === 429), {
    timeout: 60_000,
    interval: 10,
  });
  return { answer };
}

describe("one call for each question", () => {
  test("close November, and has November been approved?", async () => {
    const { ids, save, contractor, column, entries } = await teamWith({}, {});
    const signedOff = async () => (await contractor.call("get_my_contracts")).contracts[0].signedOffThrough;
    expect(await signedOff()).toBeNull();
    expect(await save({ manager: "me", through: NOV_30 })).toMatchObject({
      outcome: "ok",
      ids: { saved: ids },
    });
    expect(await column("ReconciledThrough")).toEqual([NOV_30, NOV_30]);
    expect(await signedOff()).toBe(NOV_30);

    for (const [tool, input] of [
      ["book_days", on(NOV_4)],
      ["book_days", { ...on(NOV_3), type: "Half" }],
      ["book_days", { ...on(DEC_1), moveFrom: NOV_3 }],
      ["remove_days", on(NOV_3)],
    ] as const) {
      expect(await contractor.call(tool, input)).toMatchObject({
        days: [{ result: "skipped", reason: "period_closed" }],
        warnings: [expect.stringMatching(/through 2025-11-30.*Anna Sample, or a site admin can reopen/)],
      });
    }
    expect(await entries()).toMatchObject([entry(ids[0], NOV_3)]);
    expect((await contractor.call("book_days", on(DEC_1))).summary).toEqual({ booked: 1 });
  });

  test("save the result of each of my contracts that is compliant", async () => {
    const { ids, save, column } = await teamWith({}, { OnSiteTargetDays: 0 }, {});
    expect(await save({ manager: "me", onlyCompliant: true })).toMatchObject({
      summary: { saved: 2, not_compliant: 1 },
      ids: { not_compliant: [ids[1]] },
    });
    expect(await column("ReconciliationStatus")).toEqual(["Compliant", undefined, "Compliant"]);
    expect(await column("ReconciledThrough")).toEqual([undefined, undefined, undefined]);
  });

  test("has November changed since I reconciled it?", async () => {
    const { ids, save, manager, contractor } = await teamWith({}, {});
    await save({ contractIds: ids });
    const changed = async (period: object) =>
      (await manager.call("reconcile_contract_days", { differs: true, ...period })).contracts;
    const NOVEMBER = { from: "2025-11-01", to: NOV_30 };
    await contractor.call("book_days", on(DEC_1));
    expect(await changed(NOVEMBER)).toEqual([]);
    await contractor.call("book_days", { ...on("2025-12-02"), moveFrom: NOV_3 });
    expect(await changed(NOVEMBER)).toMatchObject([
      { id: ids[0], saved: { differs: true, months: ["2025-11"], dates: [NOV_3] } },
    ]);
    expect(await changed({ from: "2025-10-01", to: "2025-10-31" })).toEqual([]);
    expect(await save({ contractIds: ids })).toMatchObject({ ids: { acceptedChanges: [ids[0]] } });
  });
});

test("only an earlier date, for a contract that is named, reopens", async () => {
  const { ids, save, column, contractor } = await teamWith({});
  const [contractId] = ids;
  await save({ contractId, through: NOV_30 });
  expect(await save({ contractId })).toMatchObject({ signedOffThrough: NOV_30, saved: { differs: false } });
  expect(await save({ manager: "me", through: NOV_3 })).toMatchObject({ summary: { closed_later: 1 } });
  expect(await save({ contractId, through: "8900-01-01" })).toMatchObject({ code: "invalid_input" });
  expect(await save({ through: NOV_3 })).toMatchObject({ code: "invalid_input" });
  expect(await column("ReconciledThrough")).toEqual([NOV_30]);

  expect(await save({ contractId, through: NOV_3 })).toMatchObject({ reopened: { from: NOV_4, to: NOV_30 } });
  expect((await contractor.call("book_days", { from: NOV_3, to: NOV_4 })).summary).toEqual({
    skipped: 1,
    booked: 1,
  });
});

test("a contractor cannot reopen, even one who manages the contract or the site", async () => {
  const { ids, save, column } = await teamWith(
    {},
    { Contractor: at(`boss${teams + 1}`) },
    { Contractor: at("admin") },
  );
  await save({ contractIds: ids, through: NOV_30 });
  for (const [index, user] of [`worker${teams}-0`, `boss${teams}`, "admin"].entries()) {
    const agent = await sandbox.connect("oversight", user);
    for (const named of [{ contractId: ids[index] }, { contractIds: [ids[index]] }]) {
      expect(await agent.call("save_reconciliation", { ...named, through: NOV_3 })).toMatchObject({
        code: "forbidden",
      });
    }
  }
  expect(await column("ReconciledThrough")).toEqual([NOV_30, NOV_30, NOV_30]);
});

test("among contractIds, a hidden contract looks like one that does not exist", async () => {
  const [mine, theirs] = [await teamWith({}), await teamWith({})];
  for (const others of [mine.ids, []]) {
    const withId = async (id: number) => {
      const { correlationId: _, ...answer } = await mine.save({
        contractIds: [...others, id],
        through: NOV_30,
      });
      return JSON.stringify(answer).replace(new RegExp(`(?<=[:[])${id}(?=[,\\]])`, "g"), "ID");
    };
    expect(await withId(theirs.ids[0])).toBe(await withId(9_999));
  }
  const hr = await sandbox.connect("oversight", "hr");
  expect(await hr.call("save_reconciliation", { contractIds: theirs.ids })).toMatchObject({
    code: "forbidden",
  });
  expect([await mine.column("ReconciledThrough"), await theirs.column("ReconciliationStatus")]).toEqual([
    [NOV_30],
    [undefined],
  ]);
});

test("one conflict does not stop the others, for a site admin too", async () => {
  const { ids, column } = await teamWith({}, {}, {});
  const admin = await sandbox.connect("oversight", "admin");
  const { answer } = await heldBack(`items(${ids[1]})`, () =>
    admin.call("save_reconciliation", { contractIds: ids, through: NOV_30 }),
  );
  await sandbox.control("POST", `/contracts/${ids[1]}`, { OnSiteTargetDays: 9 });
  expect(await answer).toMatchObject({
    code: "conflict",
    ids: { saved: [ids[0], ids[2]], conflict: [ids[1]] },
  });
  expect(await column("ReconciledThrough")).toEqual([NOV_30, undefined, NOV_30]);
});

describe("a booking that races a sign-off", () => {
  const CHANGED = { differs: true, months: ["2025-11"], dates: [NOV_4] };

  test("shows in saved.differs if it was planned before and written after", async () => {
    const { ids, save, saved, contractor } = await teamWith({});
    const { answer } = await heldBack("CalendarEntries", () => contractor.call("book_days", on(NOV_4)));
    expect(await save({ contractIds: ids, through: NOV_30 })).toMatchObject({ outcome: "ok" });
    expect((await answer).summary).toEqual({ booked: 1 });
    expect(await saved()).toMatchObject({ through: NOV_30, ...CHANGED });
  });

  test("stops the sign-off if it finishes between the sign-off's read and write", async () => {
    const { ids, save, saved, contractor } = await teamWith({});
    const { answer } = await heldBack(`items(${ids[0]})`, () => save({ contractIds: ids, through: NOV_30 }));
    await contractor.call("book_days", on(NOV_4));
    expect([(await answer).code, await saved()]).toEqual(["conflict", undefined]);
  });

  test("shows in saved.differs if SharePoint applies it late, and no later call changes the closed day", async () => {
    const { ids, save, saved, contractor, entries } = await teamWith({});
    await sandbox.fault({ method: "POST", path: "CalendarEntries", effect: "504-then-applied" });
    await contractor.call("book_days", on(NOV_4));
    await contractor.call("remove_days", on(NOV_4));
    await save({ contractIds: ids, through: NOV_30 });
    await sandbox.control("POST", "/faults/apply", {});
    expect((await contractor.call("book_days", on(DEC_1))).warnings).toEqual([
      expect.stringMatching(/until the manager reopens.*11-04/),
    ]);
    expect(await saved()).toMatchObject(CHANGED);
    expect(await entries()).toHaveLength(3);
  });
});

test.each([
  ["entries", { EntryType: "OffSiteFull" }, { differs: true, months: ["2025-11"] }],
  ["contracts", { OnSiteTargetDays: 41 }, { differs: true, fields: ["onSiteTargetDays"] }],
  ["contracts", { ReconciledThrough: null }, { differs: true, fields: ["savedResult"] }],
  ["contracts", { ReconciliationStatus: null }, { differs: true, through: NOV_30 }],
  ["contracts", { ReconciledFingerprint: "gone" }, { differs: true, fields: ["savedResult"] }],
  ["contracts", { Vendor: "Litware", Status: "Closed" }, { differs: false }],
])("editing %s by hand to %j gives %j", async (list, cells, expected) => {
  const { ids, save, saved, entries } = await teamWith({});
  await save({ contractId: ids[0], through: NOV_30 });
  await sandbox.control("POST", `/${list}/${list === "entries" ? (await entries())[0].Id : ids[0]}`, cells);
  expect(await saved()).toMatchObject(expected);
});

test("a result reached without holidays says so, also where it is saved", async () => {
  const { ids, save } = await teamWith({ Country: "SE" });
  expect(await save({ contractId: ids[0] })).toMatchObject({
    status: "Compliant",
    details: expect.stringContaining("Holidays were not checked"),
    warning: expect.stringContaining("SE in 2025"),
  });
});

test("a site without the sign-off columns saves as before, and through names the fix", async () => {
  const old = await ownSandbox({
    contracts: [contract(1)],
    entries: [entry(1, NOV_3)],
    columns: { contracts: { omit: ["ReconciledThrough", "ReconciledFingerprint"] } },
  });
  const manager = await old.connect("oversight", "manager");
  const save = (input = {}) => manager.call("save_reconciliation", { contractId: 1, ...input });
  expect(await save({ through: NOV_30 })).toMatchObject({
    code: "column_missing",
    message: expect.stringContaining("gatehouse setup"),
  });
  expect(await save()).toMatchObject({ outcome: "ok", saved: { differs: false } });
  await (await old.connect("calendar", "contractor")).call("book_days", on(NOV_4));
  expect((await manager.call("reconcile_contract_days")).contracts).toMatchObject([
    { saved: { differs: true } },
  ]);
});

test("an approval to sign off does not cover other days with the same totals", async () => {
  const asking = await ownSandbox({
    contracts: [contract(1)],
    entries: [{ Id: 1, ...entry(1, NOV_3) }],
    config: { permissions: { connectors: { contracts: "approval_required" } } },
  });
  const manager = await asking.connect("oversight", "manager");
  for (const [named, movedTo] of [
    [{ contractId: 1 }, NOV_4],
    [{ contractIds: [1] }, NOV_3],
  ] as const) {
    const save = () => manager.call("save_reconciliation", { ...named, through: NOV_30 });
    await asking.cli("approvals", "approve", (await save()).approvalId);
    await asking.control("POST", "/entries/1", { EntryDate: movedTo });
    const again = await save();
    expect(again).toMatchObject({ outcome: "approval_required" });
    await asking.cli("approvals", "approve", again.approvalId);
    expect(await save()).toMatchObject({ outcome: "ok" });
  }
});
