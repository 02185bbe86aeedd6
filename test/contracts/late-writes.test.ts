import { afterEach, describe, expect, test, vi } from "vitest";
import { create } from "../setup/site.ts";
import { callAt, configLike, startReplica, startServer, storeSection } from "../support/replica.ts";
import { ownSandbox, type Sandbox, sharedSandbox } from "../support/sandbox.ts";
import { at, contract, entry, GOOD_FRIDAY, on } from "./rows.ts";

const DAY = "2025-03-03";
const WEEK = { from: DAY, to: "2025-03-07" };
const tenant = {
  throttling: false,
  contracts: Array.from({ length: 20 }, (_, index) =>
    contract(index + 1, { Contractor: at(`worker${index + 1}`) }),
  ),
  entries: [],
  holidays: [GOOD_FRIDAY],
};
const sandbox = sharedSandbox(tenant);
afterEach(() => sandbox.control("DELETE", "/faults"));

let contractsUsed = 0;

/** A contractor that no other test uses, with these types booked on the day. */
async function contractorWith(types: string[] = [], where: Sandbox = sandbox) {
  const contractId = ++contractsUsed;
  const user = `worker${contractId}`;
  for (const type of types) await where.control("POST", "/entries", entry(contractId, DAY, type));
  const agent = await where.connect("calendar", user);
  const rows = async (list = "entries") =>
    (await where.state(list))[list].filter(({ ContractId }) => ContractId === contractId);
  return {
    agent,
    user,
    contractId,
    rows,
    book: (input = {}) => agent.call("book_days", { ...on(DAY), ...input }),
    remove: (input = {}) => agent.call("remove_days", { ...on(DAY), contractId, ...input }),
    types: async () => (await rows()).map(({ EntryType }) => EntryType),
    contract: async () => (await where.state("contracts")).contracts[contractId - 1],
    /** Makes a call whose write gets a 504, and is applied only at `applyLate`. */
    delayed: async (call: () => Promise<any>, path = "CalendarEntries") => {
      await where.fault({ method: "POST", path, effect: "504-then-applied" });
      return call();
    },
    applyLate: async () => (await where.control("POST", "/faults/apply", {})).statuses,
  };
}

describe("a change that is applied late", () => {
  test.each([
    ["OnSiteHalf", "changed"],
    ["OnSiteFull", "unchanged"],
  ])("does not overwrite a correction to %s", async (type, result) => {
    const { book, delayed, applyLate, types } = await contractorWith(["OnSiteFull"]);
    expect(await delayed(() => book({ type: "OffSiteFull" }))).toMatchObject({ code: "outcome_unknown" });
    expect(await book({ type })).toMatchObject({ outcome: "ok", days: [{ result }] });
    await applyLate();
    expect(await types()).toEqual([type]);
  });

  test("does not move a day to a contract that it has since been removed from", async () => {
    const { user, book, remove, delayed, applyLate, types } = await contractorWith(["OnSiteFull"]);
    const { Id: _, ...cells } = contract(99, { Contractor: at(user) });
    const { Id: contractId } = await sandbox.control("POST", "/contracts", cells);
    await delayed(() => book({ contractId }));
    expect(await remove({ contractId })).toMatchObject({ outcome: "ok", summary: { skipped: 1 } });
    await applyLate();
    expect(await types()).toEqual(["OnSiteFull"]);
  });

  test("does not overwrite a person's edit, and says so", async () => {
    const { book, rows, types } = await contractorWith(["OnSiteFull"]);
    await sandbox.control("DELETE", "/requests");
    await sandbox.fault({ method: "MERGE", effect: "429", retryAfter: 2 });
    const [[{ Id }], booking] = [await rows(), book({ type: "OffSiteFull" })];
    await throttled(1);
    await sandbox.control("POST", `/entries/${Id}`, { EntryType: "OnSiteHalf" });
    expect(await booking).toMatchObject({ code: "conflict", days: [{ result: "conflict" }] });
    expect(await types()).toEqual(["OnSiteHalf"]);
  });
});

test("a late removal spares a day booked since, even if recycling ignores the version", async () => {
  const ignoring = await ownSandbox({ ...tenant, unverified: { recycleChecksEtag: false } });
  const { book, remove, delayed, applyLate, rows } = await contractorWith([], ignoring);
  await book({ note: "workshop" });
  expect(await delayed(remove)).toMatchObject({ code: "outcome_unknown" });
  expect(await book()).toMatchObject({ outcome: "ok", contracts: [{ onSite: { used: 1 } }] });
  await applyLate();
  expect(await rows()).toMatchObject([{ EntryDate: DAY, EntryType: "OnSiteFull", Note: "workshop" }]);
});

describe("a booking that is applied late", () => {
  test.each([
    ["its repeat", "book", {}, ["OnSiteFull"]],
    ["a correction", "book", { type: "OffSiteHalf" }, ["OffSiteHalf"]],
    ["a removal", "remove", {}, []],
  ])("after %s is reported, and removed by a call for any dates", async (_name, tool, input, expected) => {
    const worker = await contractorWith();
    const { agent, contractId, book, remove, delayed, applyLate, types } = worker;
    expect(await delayed(book)).toMatchObject({ code: "outcome_unknown" });
    const later = await worker[tool](input);
    await applyLate();
    expect(await types()).toEqual([...expected, "OnSiteFull"]);

    const manager = await sandbox.connect("oversight", "manager");
    const reconciled = async () =>
      (await manager.call("reconcile_contract_days", { contractId })).contracts[0];
    const [before, calendar] = [
      await reconciled(),
      await agent.call("get_calendar", { contractId, ...WEEK }),
    ];
    const next = await remove(on("2025-06-02"));
    expect(await types()).toEqual(expected);

    expect(later).toMatchObject({
      outcome: "ok",
      warnings: [expect.stringMatching(/may still arrive.*03-03/)],
    });
    expect(before.status).toBe("Cannot reconcile");
    expect(before.findings).toContainEqual({ kind: "late_booking", count: 1, dates: [DAY] });
    expect(calendar.entries.map(({ warning }) => !!warning)).toEqual([...expected.map(() => false), true]);
    expect(next.warnings).toEqual([expect.stringMatching(/recycle bin.*03-03/)]);
    expect(await reconciled()).toMatchObject({ status: "Compliant" });
  });

  test("stays if no later call decided otherwise, and is then counted in UsedDays", async () => {
    const worker = await contractorWith();
    await worker.delayed(worker.book);
    await worker.applyLate();
    expect(await worker.book()).toMatchObject({ summary: { unchanged: 1 }, warnings: [] });
    expect(await worker.types()).toEqual(["OnSiteFull"]);
    expect(await worker.contract()).toMatchObject({ OnSiteUsedDays: 1 });
  });

  test.each([
    ["someone else, with the same title", "manager", DAY],
    ["the contractor, with another title", undefined, "Workshop"],
  ])("is not confused with an entry made by %s", async (_name, author, Title) => {
    const { contractId, user, book, remove, rows, delayed, applyLate } = await contractorWith();
    await delayed(book);
    await remove();
    const cells = { Title, ContractId: contractId, EntryDate: `${DAY}T00:00:00Z`, EntryType: "OnSiteFull" };
    await create(sandbox, "web/lists/getbytitle('CalendarEntries')/items", cells, at(author ?? user));
    const byHand = await rows();
    expect(byHand).toMatchObject([{ Title }]);
    await remove(on("2025-06-02"));
    expect(await rows()).toEqual(byHand);

    expect(await applyLate()).toEqual([201]);
    await remove(on("2025-06-02"));
    expect(await rows()).toEqual(byHand);
  });

  test("is not confused with an entry that a person made in place of the confirmed one", async () => {
    const { contractId, book, remove, rows, types } = await contractorWith();
    await sandbox.fault({ method: "POST", path: "CalendarEntries", effect: "503" });
    expect([(await book()).outcome, (await book()).outcome]).toEqual(["failed", "ok"]);
    await sandbox.control("DELETE", `/entries/${(await rows())[0].Id}`);
    await sandbox.control("POST", "/entries", entry(contractId, DAY));
    await remove(on("2025-06-02"));
    expect(await types()).toEqual(["OnSiteFull"]);
  });
});

test("of identical entries on a day, a booking keeps the oldest", async () => {
  const { book, rows } = await contractorWith(["OnSiteFull", "OnSiteFull", "OnSiteFull"]);
  const [oldest] = await rows();
  expect(await book()).toMatchObject({
    days: [{ result: "unchanged", duplicates: 2 }],
    contracts: [{ onSite: { used: 1 } }],
  });
  expect(await rows()).toEqual([oldest]);
});

test("a late UsedDays refresh does not overwrite later totals, even ones that needed no change", async () => {
  const worker = await contractorWith();
  await worker.book();
  await worker.delayed(() => worker.book(on("2025-03-04")), `/items(${worker.contractId})`);
  await worker.remove(on("2025-03-04"));
  await worker.applyLate();
  expect(await worker.contract()).toMatchObject({ OnSiteUsedDays: 1 });
});

test("a late save does not overwrite a later one", async () => {
  const { contractId, book, delayed, applyLate, contract: row } = await contractorWith();
  const manager = await sandbox.connect("oversight", "manager");
  const save = () => manager.call("save_reconciliation", { contractId });
  await delayed(save, `/items(${contractId})`);
  await book();
  const { details } = await save();
  expect(await applyLate()).toEqual([412]);
  expect(await row()).toMatchObject({ ReconciliationDetails: details });
});

async function throttled(count: number) {
  const isThrottled = async () =>
    (await sandbox.requests()).filter(({ status }) => status === 429).length >= count;
  await vi.waitUntil(isThrottled, { timeout: 60_000, interval: 10 });
}

describe("the same week booked twice at once", () => {
  const holdBack = (path: string, times: number) =>
    sandbox.fault({ method: "POST", path, effect: "429", times, retryAfter: 2 });
  const bookAt = async (url: string, user: string) =>
    callAt(`${url}/mcp`, await sandbox.token(user), "book_days", WEEK);

  test("is booked once when a replica's clock steps 15 seconds during the call", async () => {
    const { user, book, rows } = await contractorWith();
    const replica = await startReplica(configLike(sandbox));
    await sandbox.control("DELETE", "/requests");
    await holdBack("CalendarEntries", 5);
    const first = book(WEEK);
    await throttled(5);
    await replica.setClock(15_000);
    const answers = await Promise.all([first, bookAt(replica.url, user)]);
    expect(answers.map(({ summary }) => summary)).toEqual([{ booked: 5 }, { unchanged: 5 }]);
    expect([(await rows()).length, (await rows("recycledEntries")).length]).toEqual([5, 0]);
  });

  test("keeps one entry a day when no lease separates the calls, and both clean up", async () => {
    const { user, book, rows } = await contractorWith();
    const replica = await startServer(configLike(sandbox, { store: storeSection(sandbox, "apart.db") }));
    await bookAt(replica.url, "nobody");
    await sandbox.control("DELETE", "/requests");
    await holdBack("recycle", 10);
    await holdBack("CalendarEntries", 10);
    const answers = Promise.all([book(WEEK), bookAt(replica.url, user)]);
    await throttled(10);
    // Neither reads back until both have written.
    await sandbox.fault({ method: "GET", path: "CalendarEntries", effect: "429", times: 2, retryAfter: 2 });
    expect(await answers).toMatchObject([{ outcome: "ok" }, { outcome: "ok" }]);
    expect((await rows()).map(({ EntryDate }) => EntryDate.slice(8)).toSorted()).toEqual([
      "03",
      "04",
      "05",
      "06",
      "07",
    ]);
  });
});
