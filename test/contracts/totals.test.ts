import { expect, test } from "vitest";
import { subtotalsOf } from "../../domain/contracts/usage.ts";
import { wholeList } from "../../endpoints/contract-reads/whole-list.ts";
import { sharedSandbox } from "../support/sandbox.ts";
import { booked, contractWith } from "./cases.ts";
import { at, bytesOf, contract, entry, moreRowsOf, weekdaysFrom } from "./rows.ts";

const using = (days: number, onSiteTargetDays: string) => ({
  contract: contractWith({ onSiteTargetDays }),
  entries: weekdaysFrom("2025-01-06", days).map((date) => booked(date)),
});

test.each([
  [[using(10, "12"), using(5, "4")], { target: 16, used: 15, remaining: 1 }, 1],
  [[using(10, "12"), using(0, "")], { target: 12, used: 10, remaining: 2 }, 0],
  [
    [using(10, "12"), using(5, "")],
    { target: null, used: 15, remaining: null, withTarget: { target: 12, used: 10, remaining: 2 } },
    0,
  ],
  [[using(5, "")], { target: null, used: 5, remaining: null }, 0],
])("subtotal %# adds up", (contracts, onSite, overBy) => {
  const subtotals = subtotalsOf(contracts);
  expect([subtotals.onSite, subtotals.overBy]).toEqual([onSite, overBy]);
});

test.each([0, 25, 26, 150, 2_000])(
  "a list of %i items loses none unsaid, within one answer's size",
  (length) => {
    const items = Array.from({ length }, (_, id) => ({
      id,
      name: `Näme | "${id}"`,
      detail: "x".repeat(300),
    }));
    const answer = wholeList(items, {
      cursor: undefined,
      keyOf: ({ id }) => id,
      rowOf: (item) => item,
      cellsOf: ({ id, name }) => ({ id, name }),
    });
    const more = moreRowsOf(answer);
    const listed = [...answer.rows, ...more].map(({ id }) => Number(id));
    expect(listed).toEqual(items.slice(0, length - (answer.moreRowsOmitted ?? 0)).map(({ id }) => id));
    expect(answer.moreRowsOmitted !== undefined).toBe(length === 2_000);
    expect(answer.nextCursor).toBe(items[answer.rows.length]?.id.toString());
    for (const { id, name } of more) expect(name).toBe(`Näme \\| "${id}"`);
    expect(bytesOf(answer)).toBeLessThan(9_200);
  },
);

const sandbox = sharedSandbox({
  contracts: [
    contract(1, { StartDate: "2025-03-04" }),
    contract(2, { ContractCode: " c-1", ContractManager: at("other"), Status: "Closed" }),
    contract(3, { ContractCode: "TBD" }),
    contract(4, { ContractCode: "TBD" }),
  ],
  entries: [entry(1, "2025-03-03"), entry(1, "2025-03-04", "OffSiteHalf"), entry(1, "2025-03-05")],
});

test("a calendar's period total leaves out entries outside the contract", async () => {
  const contractor = await sandbox.connect("calendar", "contractor");
  const march = { contractId: 1, from: "2025-03-01", to: "2025-03-31" };
  expect(await contractor.call("get_calendar", march)).toMatchObject({
    period: { entries: 3, onSite: 1, offSite: 0.5, days: 1.5, hours: 12, entriesNotCounted: 1 },
    entries: [{ date: "2025-03-03", outsideContract: true }, {}, {}],
  });
});

test("a code that two contracts have is a fault, told only to someone who sees both", async () => {
  const hr = await sandbox.connect("oversight", "hr");
  const duplicate = { id: 1, status: "Partial", impossible: ["code"], duplicateCode: true };
  expect((await hr.call("audit_contract_data", { contractId: 1 })).contracts).toMatchObject([duplicate]);
  const { contracts } = await hr.call("audit_contract_data");
  expect(contracts.filter((row: any) => row.duplicateCode)).toMatchObject([duplicate]);
  expect((await hr.call("get_contract_health", { contractId: 1 })).contracts[0].attention).toContain(
    "Another contract has the same code.",
  );

  const manager = await sandbox.connect("oversight", "manager");
  expect((await manager.call("audit_contract_data", { contractId: 1 })).contracts).toMatchObject([
    { status: "Complete" },
  ]);
});
