import { expect, test, vi } from "vitest";
import { sharedSandbox } from "../support/sandbox.ts";
import { at, contract, entry, on } from "./rows.ts";

const sandbox = sharedSandbox({
  latencyMs: 20,
  contracts: [1, 2, 3, 4, 5].map((id) =>
    contract(id, { Contractor: at(`worker${id}`), OnSiteTargetDays: 1 }),
  ),
  entries: [entry(1, "2025-03-03"), entry(1, "2025-03-04"), entry(1, "2025-03-08", "OffSiteHalf")],
});

const stored = async (id: number) => (await sandbox.state("contracts")).contracts[id - 1];
const save = async (user: string, input: Record<string, unknown>) =>
  (await sandbox.connect("oversight", user)).call("save_reconciliation", input);

test("saves the server's own result as the user, and later reads say when it is stale", async () => {
  const details =
    "Booked 2 of 1 on-site days and 0.5 of 20 off-site days. Findings: over the on-site target (1), on a weekend (1).";
  expect(await save("manager", { contractId: 1 })).toMatchObject({
    outcome: "ok",
    status: "Over target",
    details,
  });
  const row = await stored(1);
  expect(row).toMatchObject({
    ReconciliationStatus: "Over target",
    ReconciliationDetails: details,
    ReconciledBy: at("manager"),
  });
  expect(Math.abs(Date.parse(row.ReconciledAt) - Date.now())).toBeLessThan(600_000);
  expect((await sandbox.requests()).filter(({ url }) => url.endsWith("items(1)"))).toMatchObject([
    { user: at("manager") },
  ]);
  expect((await sandbox.audit()).at(-1).items).toEqual(["Contracts/1"]);

  const hr = await sandbox.connect("oversight", "hr");
  const saved = async () => (await hr.call("reconcile_contract_days", { contractId: 1 })).contracts[0].saved;
  expect(await saved()).toEqual({
    status: "Over target",
    at: row.ReconciledAt,
    by: "Sample Manager",
    differs: false,
  });
  await (await sandbox.connect("calendar", "worker1")).call("book_days", on("2025-03-05"));
  expect(await saved()).toMatchObject({ status: "Over target", differs: true });
});

test.each([
  ["hr", {}, { code: "forbidden", message: expect.stringContaining("Sorry, HR has read-only access") }],
  ["manager2", {}, { code: "not_found" }],
  ["worker2", {}, { code: "forbidden" }],
  [
    "manager",
    { status: "Compliant" },
    { code: "invalid_input", message: expect.stringContaining('"status"') },
  ],
  ["admin", { dryRun: true }, { outcome: "ok", status: "Compliant" }],
])("%s with %j saves nothing", async (user, input, answer) => {
  expect(await save(user, { contractId: 2, ...input })).toMatchObject(answer);
  expect(await stored(2)).not.toHaveProperty("ReconciliationStatus");
});

test("does not overwrite an edit made between reading and writing", async () => {
  // Throttling holds the write back while someone else edits.
  await sandbox.fault({ method: "POST", path: "items(3)", effect: "429", times: 1 });
  const saving = save("manager", { contractId: 3 });
  await vi.waitUntil(async () => (await sandbox.requests()).some(({ url }) => url.endsWith("items(3)")), {
    timeout: 20_000,
    interval: 10,
  });
  await sandbox.control("POST", "/contracts/3", { OnSiteTargetDays: 9 });

  expect(await saving).toMatchObject({ outcome: "refused", code: "conflict" });
  expect(await stored(3)).toMatchObject({ OnSiteTargetDays: 9 });
  expect(await stored(3)).not.toHaveProperty("ReconciliationStatus");
});

test("a lost answer is settled by reading back, and an earlier save is not taken for this one", async () => {
  const fault = (effect: string) => sandbox.fault({ method: "POST", path: "items(4)", effect, times: 1 });
  await fault("applied-then-504");
  expect(await save("admin", { contractId: 4 })).toMatchObject({
    outcome: "ok",
    saved: { by: "Sample Admin" },
  });
  await fault("503");
  expect(await save("admin", { contractId: 4 })).toMatchObject({
    outcome: "failed",
    code: "upstream_unavailable",
  });
  expect((await sandbox.requests()).filter(({ url }) => url.endsWith("items(4)"))).toHaveLength(2);
});

test.each([
  ["403", "upstream_denied"],
  ["429", "upstream_unavailable"],
  ["reset", "outcome_unknown"],
])("a save that meets %s fails with %s", async (effect, code) => {
  await sandbox.fault({ method: "POST", path: "items(5)", effect, retryAfter: 120 });
  expect(await save("manager", { contractId: 5 })).toMatchObject({ outcome: "failed", code });
  expect(await stored(5)).not.toHaveProperty("ReconciliationStatus");
});
