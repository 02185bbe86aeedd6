import { describe, expect, test } from "vitest";
import { sharedSandbox } from "../support/sandbox.ts";
import { at, bytesOf, contract, entry, isWeekday, moreRowsOf, on, plusDays } from "./rows.ts";
import { datesOf } from "./untidy-portfolio.ts";

/** What people ask about days. Each question is one call, and its answer is read off as it stands. */

const TODAY = new Date().toISOString().slice(0, 10);
const monthStart = (back: number) =>
  new Date(Date.UTC(Number(TODAY.slice(0, 4)), Number(TODAY.slice(5, 7)) - 1 - back))
    .toISOString()
    .slice(0, 10);
const LAST_MONTH = { from: monthStart(1), to: plusDays(monthStart(0), -1) };
const QUARTER = { from: monthStart(3), to: LAST_MONTH.to };
const START = monthStart(4);
const AHEAD = datesOf(plusDays(TODAY, 2), plusDays(TODAY, 4)).find(isWeekday)!;
const HOLIDAY = datesOf(monthStart(2), TODAY).find(isWeekday)!;
const SATURDAY = datesOf(monthStart(2), TODAY).find((date) => new Date(date).getUTCDay() === 6)!;
const WORKED = datesOf(START, plusDays(TODAY, -1)).filter((date) => isWeekday(date) && date !== HOLIDAY);

const GIVEN = ["Maria", "Tomasz", "Priya", "Jonas", "Amelie", "Kwame", "Sofia", "Henrik", "Leila", "Owen"];
const FAMILY = ["Sample", "Example", "Specimen", "Template", "Standin"];
const VENDORS = ["Fabrikam", "Northwind Traders", "Tailspin Toys", "Fabrikam Nordic", "Litware", "Adatum"];
const ids = Array.from({ length: 150 }, (_, index) => index + 1);
const person = (id: number) => (id === 150 ? 149 : id);
const nameOf = (id: number) =>
  `${GIVEN[id % 10]} ${FAMILY[Math.floor(id / 10) % 5]}${["", "-Ek", "-Li"][Math.floor(id / 50)]}`;
const codeOf = (id: number) => `C-${1000 + id}`;

const entries = ids.flatMap((id) => {
  const isSilent = (date: string) => id % 14 === 0 && date >= plusDays(LAST_MONTH.from, -14);
  const dates = WORKED.filter((date, index) => !isSilent(date) && (index + id) % 6 !== 0 && id !== 150);
  const stray = [
    id % 5 < 3 && id % 14 !== 0 && id !== 150 && AHEAD,
    id % 23 === 0 && SATURDAY,
    id % 31 === 0 && HOLIDAY,
  ];
  return [
    ...dates.map((date, index) => entry(id, date, ["OnSiteFull", "OffSiteFull", "OnSiteHalf"][index % 3])),
    ...stray.filter((date) => date !== false).map((date) => entry(id, date)),
  ];
});
const TWICE = entries.find((row) => row.ContractId === 149)!.EntryDate!;
entries.push(entry(150, TWICE));

const contracts = ids.map((id) =>
  contract(id, {
    Title: codeOf(id),
    ContractCode: codeOf(id),
    Contractor: at(`worker${person(id)}`),
    ContractManager: at(`manager${Math.floor((id - 1) / 30)}`),
    Vendor: id % 47 === 0 ? "TBD" : VENDORS[id % 6],
    FrameworkContract: ["FW-2", "FW-20", "FW-3", "FW-4"][id % 4],
    Country: ["GB", "DE", "SE"][id % 3],
    HoursPerDay: 7.5,
    StartDate: START,
    LatestExecutionDate: plusDays(TODAY, id % 4 === 0 ? 10 + (id % 45) : 200),
    OnSiteTargetDays: id % 7 === 1 ? 30 : 100,
    OffSiteTargetDays: id % 7 === 1 ? 30 : 70,
    Status: id % 37 === 0 ? "Closed" : "Active",
  }),
);

const sandbox = sharedSandbox({
  timeZone: "UTC",
  throttling: false,
  contracts,
  entries,
  holidays: [{ Title: "Company day", HolidayDate: HOLIDAY, Country: "*" }],
  names: {
    ...Object.fromEntries(ids.slice(0, -1).map((id) => [at(`worker${id}`), nameOf(id)])),
    [at("manager1")]: "Anna Sample",
  },
  groups: { Accounts: [at("accountant")] },
  config: { contracts: { groups: { finance: "Accounts" } } },
});

type Row = (typeof contracts)[number];
const open = contracts.filter(({ Status }) => Status === "Active");
const mine = contracts.slice(0, 30);
const codes = (rows: Row[]) => rows.map((row) => row.ContractCode).sort();

function booked(rows: Row[], { from, to } = { from: "", to: "9" }) {
  const wanted = new Set(rows.map(({ Id }) => Id));
  const totals = { onSite: 0, offSite: 0 };
  for (const { ContractId, EntryDate, EntryType } of entries) {
    if (wanted.has(ContractId!) && from <= EntryDate! && EntryDate! <= to)
      totals[EntryType.startsWith("On") ? "onSite" : "offSite"] += EntryType.endsWith("Half") ? 0.5 : 1;
  }
  const days = totals.onSite + totals.offSite;
  return { ...totals, days, hours: days * 7.5 };
}
const targetOf = (row: Row) => row.OnSiteTargetDays + row.OffSiteTargetDays;
const leftOn = (row: Row) => targetOf(row) - booked([row]).days;
const overBy = (row: Row) =>
  Math.max(booked([row]).onSite - row.OnSiteTargetDays, 0) +
  Math.max(booked([row]).offSite - row.OffSiteTargetDays, 0);

/** One call, whose answer must be whole. `all` is its rows in full, then those of its table. */
async function ask(user: string, tool: string, input: object = {}) {
  const agent = await sandbox.connect(user.startsWith("worker") ? "calendar" : "oversight", user);
  const answer = await agent.call(tool, { ...input });
  const rows = answer.rows ?? answer.groups ?? answer.contracts;
  expect(answer.outcome).toBe("ok");
  expect(answer.moreRowsOmitted).toBeUndefined();
  expect(answer.nextCursor === undefined).toBe(answer.moreRows === undefined);
  expect(rows.length).toBeLessThanOrEqual(25);
  expect(bytesOf(answer)).toBeLessThan(10_240);
  const all: any[] = [...rows, ...moreRowsOf(answer)];
  expect(all).not.toEqual([]);
  return { ...answer, all, codes: all.map((row) => String(row.contractCode ?? row.key)).sort() };
}
const figures = (rows: any[], name: string) =>
  Object.fromEntries(rows.map((row) => [row.contractCode ?? row.key, Number(row[name])]));
const expected = (rows: Row[], figureOf: (row: Row) => number, keyOf = (row: Row) => row.ContractCode) =>
  Object.fromEntries(rows.map((row) => [keyOf(row), figureOf(row)]));

describe("a contractor asks", () => {
  const own = contracts[2]!;

  test("how many days are left", async () => {
    expect((await ask("worker3", "get_my_contracts")).all).toMatchObject([{ remaining: leftOn(own) }]);
  });

  test("for last month's days and hours, for an invoice", async () => {
    expect((await ask("worker3", "report_days", LAST_MONTH)).summary).toMatchObject(
      booked([own], LAST_MONTH),
    );
  });

  test("which working days they forgot to book", async () => {
    const forgotten = WORKED.filter(
      (date) => LAST_MONTH.from <= date && date <= LAST_MONTH.to && booked([own], on(date)).days === 0,
    );
    expect(forgotten.length).toBeGreaterThan(2);
    expect((await ask("worker3", "report_days", LAST_MONTH)).all).toMatchObject([
      { unbookedDates: forgotten },
    ]);
  });

  test("when the days run out, and is told what their manager is told", async () => {
    const [row] = (await ask("worker3", "get_my_contracts")).all;
    const [health] = (await ask("manager0", "get_contract_health", { contractId: 3 })).all;
    expect(row.runsOutOn > TODAY).toBe(true);
    expect(row.runsOutOn).toBe(health.lines.runway.runsOutOn);
    expect(row.runway.lastsToEnd).toBe(row.runsOutOn >= own.LatestExecutionDate);
  });
});

describe.each([
  ["a manager of 30 contracts", "manager0", mine],
  ["HR, over 150 contracts,", "hr", contracts],
])("%s asks", (_who, user, overseen) => {
  const running = overseen.filter((row) => open.includes(row));

  test("who booked nothing last month", async () => {
    const { codes: found } = await ask(user, "report_days", { ...LAST_MONTH, only: "booked_nothing" });
    expect(found).toEqual(codes(running.filter((row) => booked([row], LAST_MONTH).days === 0)));
  });

  test("which contracts end in the next 60 days", async () => {
    const { codes: found } = await ask(user, "list_contracts", { endsWithinDays: 60 });
    expect(found).toEqual(codes(running.filter(({ Id }) => Id % 4 === 0)));
  });

  test("who is on site on a day to come", async () => {
    const { all } = await ask(user, "report_days", { ...on(AHEAD), only: "on_site", groupBy: "contractor" });
    const present = overseen.filter((row) => booked([row], on(AHEAD)).onSite > 0);
    expect(all.map(({ key }) => key).sort()).toEqual(present.map(({ Id }) => nameOf(Id)).sort());
  });

  test("which contracts are over target, and by how much", async () => {
    const { all } = await ask(user, "reconcile_contract_days", { status: "Over target" });
    expect(figures(all, "overBy")).toEqual(expected(overseen.filter(overBy), overBy));
  });

  test("which contracts are compliant, for their ids", async () => {
    const { all, summary } = await ask(user, "reconcile_contract_days", { status: "Compliant" });
    expect(new Set(all.map(({ id }) => Number(id))).size).toBe(summary.compliant);
  });

  test("what needs attention", async () => {
    const { all, codes: found } = await ask(user, "get_contract_health");
    expect(found).toEqual(codes(running));
    for (const { status, attention } of all) expect(attention.length > 0).toBe(status !== "Green");
    const silent = all.find(({ contractCode }) => contractCode === codeOf(14));
    expect(silent.status).toBe("Amber");
  });

  test("how many days each contractor booked last month", async () => {
    const { all } = await ask(user, "report_days", { ...LAST_MONTH, groupBy: "contractor" });
    const people = overseen.filter(({ Id }) => Id === person(Id));
    const daysOf = (row: Row) => booked([row], LAST_MONTH).days;
    expect(figures(all, "days")).toEqual(expected(people, daysOf, ({ Id }) => nameOf(Id)));
  });

  test("how many hours were booked on each contract", async () => {
    const { all } = await ask(user, "report_days", QUARTER);
    expect(figures(all, "hours")).toEqual(expected(overseen, (row) => booked([row], QUARTER).hours));
  });

  test("who has unbooked days", async () => {
    const { all } = await ask(user, "report_days", { ...LAST_MONTH, only: "unbooked_days" });
    const due = WORKED.filter((date) => LAST_MONTH.from <= date && date <= LAST_MONTH.to);
    const gaps = ({ Id }: Row) =>
      due.filter((date) => !entries.some((row) => row.ContractId === person(Id) && row.EntryDate === date))
        .length;
    expect(figures(all, "unbookedDays")).toEqual(expected(running, gaps));
  });

  test("how many days one person has left", async () => {
    const { totals } = await ask(user, "list_contracts", { contractor: nameOf(10) });
    expect(totals.days.remaining).toBe(leftOn(contracts[9]!));
  });

  test("who has used more than 80% of their days", async () => {
    const { codes: found } = await ask(user, "list_contracts", { usedPercentOver: 80 });
    expect(found).toEqual(codes(running.filter((row) => booked([row]).days > 0.8 * targetOf(row))));
  });

  test("who has the fewest days left", async () => {
    const { all } = await ask(user, "list_contracts", { sort: "fewest_left" });
    expect(all.map(({ remaining }) => Number(remaining))).toEqual(running.map(leftOn).sort((a, b) => a - b));
  });

  test("whose days run out first", async () => {
    const { all } = await ask(user, "get_contract_health", { sort: "runs_out" });
    const dates = all.map((row) => row.runsOutOn ?? row.lines.runway.runsOutOn).filter(Boolean);
    expect(dates.length).toBeGreaterThan(25);
    expect(dates).toEqual(dates.toSorted());
  });

  test("who has not booked since a date", async () => {
    const input = { lastBookedBefore: LAST_MONTH.from, sort: "last_booked" };
    const since = { from: LAST_MONTH.from, to: "9" };
    const { codes: found } = await ask(user, "list_contracts", input);
    expect(found).toEqual(codes(running.filter((row) => booked([row], since).days === 0)));
  });
});

describe("HR asks", () => {
  test("how many active contractors each country has", async () => {
    const { all } = await ask("hr", "list_contracts", { status: "Active", groupBy: "country" });
    const peopleIn = ({ Country }: Row) =>
      new Set(open.filter((row) => row.Country === Country).map((row) => row.Contractor)).size;
    expect(figures(all, "contractors")).toEqual(expected(open, peopleIn, (row) => row.Country));
  });

  test("which contracts have missing data, and who manages them", async () => {
    const { all } = await ask("hr", "audit_contract_data", { status: "Partial" });
    expect(all).toMatchObject([
      { contractCode: codeOf(47), missing: ["vendor"], manager: "Anna Sample" },
      { contractCode: codeOf(94) },
      { contractCode: codeOf(141) },
    ]);
  });

  test("who booked on weekends or holidays in a period", async () => {
    const findings = ["weekend", "holiday"];
    const { codes: found } = await ask("hr", "reconcile_contract_days", { findings, ...QUARTER });
    expect(found).toEqual(codes(contracts.filter(({ Id }) => Id % 23 === 0 || Id % 31 === 0)));
    const { all } = await ask("hr", "reconcile_contract_days", { findings, ...on(HOLIDAY) });
    expect(all.map((row) => row.findings)).toEqual(
      Array(4).fill([{ kind: "holiday", count: 1, dates: [HOLIDAY] }]),
    );
  });

  test("who is booked on two contracts on one day", async () => {
    const { all } = await ask("hr", "reconcile_contract_days", { findings: ["double_booking"] });
    expect(all).toMatchObject(Array(2).fill({ contractor: nameOf(149), findings: [{ dates: [TWICE] }] }));
  });

  test("which contracts one person manages", async () => {
    const { codes: found } = await ask("hr", "list_contracts", { manager: "Anna" });
    expect(found).toEqual(codes(open.filter((row) => row.ContractManager === at("manager1"))));
  });

  test("how many contracts are over target under each manager", async () => {
    const { all } = await ask("hr", "reconcile_contract_days", { groupBy: "manager" });
    expect(figures(all, "overTarget")["Anna Sample"]).toBe(contracts.slice(30, 60).filter(overBy).length);
  });

  test("for every contract", async () => {
    expect((await ask("hr", "list_contracts")).codes).toEqual(codes(open));
  });
});

describe("finance asks", () => {
  const ofVendor = (name: string) => contracts.filter(({ Vendor }) => Vendor === name);

  test("for a quarter's days per vendor", async () => {
    const { all } = await ask("accountant", "report_days", { ...QUARTER, groupBy: "vendor" });
    expect(all).toMatchObject([
      ...VENDORS.toSorted().map((key) => ({ key, ...booked(ofVendor(key), QUARTER) })),
      { key: null, ...booked(ofVendor("TBD"), QUARTER) },
    ]);
  });

  test("whether a vendor's invoice for a month is right", async () => {
    expect(await ask("accountant", "report_days", { ...LAST_MONTH, vendor: "Fabrikam" })).toMatchObject({
      summary: booked(ofVendor("Fabrikam"), LAST_MONTH),
      similarVendors: ["Fabrikam Nordic"],
    });
  });

  test("how many days are left under a framework contract", async () => {
    const { totals } = await ask("accountant", "list_contracts", { framework: "FW-2" });
    const under = open.filter((row) => row.FrameworkContract === "FW-2");
    expect(totals.days.remaining).toBe(under.reduce((sum, row) => sum + leftOn(row), 0));
  });
});

describe("without looking an id up first", () => {
  const call = async (user: string, tool: string, input: object) =>
    (await sandbox.connect("calendar", user)).call(tool, { ...input });

  test.each([
    ["worker2", {}],
    ["manager0", { code: "c-1002" }],
    ["hr", { contractor: at("worker2") }],
  ])("%s sees a month's calendar with %o", async (user, input) => {
    expect(await call(user, "get_calendar", { ...LAST_MONTH, ...input })).toMatchObject({
      contract: { id: 2 },
      period: booked([contracts[1]!], LAST_MONTH),
    });
  });

  test("two contracts need a choice, and a hidden one is like one that does not exist", async () => {
    expect(await call("worker149", "get_calendar", LAST_MONTH)).toMatchObject({
      outcome: "needs_choice",
      options: [{ contractId: 149 }, { contractId: 150 }],
    });
    for (const input of [
      { code: codeOf(2) },
      { code: "none" },
      { contractor: "worker2@contoso.example" },
      {},
    ])
      expect(await call("manager1", "get_calendar", { ...LAST_MONTH, ...input })).toMatchObject({
        code: "not_found",
      });
  });

  test("a contractor gets the holidays of their own country", async () => {
    expect(await call("worker2", "get_holidays", QUARTER)).toMatchObject({ country: "SE", total: 1 });
    expect(await call("worker149", "get_holidays", QUARTER)).toMatchObject({ code: "invalid_input" });
  });

  test("a code finds a Closed contract", async () => {
    expect((await ask("hr", "list_contracts", { code: codeOf(37) })).codes).toEqual([codeOf(37)]);
  });

  test.each([
    ["manager0", mine],
    ["hr", open],
  ])("%s gets the days left on all their contracts", async (user, rows) => {
    const { all } = await ask(user, "get_my_contracts");
    expect(all.map((row) => [row.contractCode, Number(row.remaining)])).toEqual(
      rows.map((row) => [row.ContractCode, leftOn(row)]),
    );
  });

  test("a manager signs off a framework contract, and HR asks what is still to be signed off", async () => {
    const manager = await sandbox.connect("oversight", "manager2");
    await manager.call("save_reconciliation", { framework: "FW-3", through: LAST_MONTH.to });
    const theirs = open.filter((row) => row.ContractManager === at("manager2"));
    const waiting = async (notSignedOffThrough: string) =>
      (await ask("hr", "list_contracts", { manager: at("manager2"), notSignedOffThrough })).codes;
    expect(await waiting(LAST_MONTH.to)).toEqual(
      codes(theirs.filter((row) => row.FrameworkContract !== "FW-3")),
    );
    expect(await waiting(TODAY)).toEqual(codes(theirs));
  });
});

test("a manager asks which contracts changed after they were reconciled", async () => {
  const manager = await sandbox.connect("oversight", "manager0");
  for (const contractId of [2, 3]) await manager.call("save_reconciliation", { contractId });
  const { EntryDate } = entries.find((row) => row.ContractId === 3)!;
  await (await sandbox.connect("calendar", "worker3")).call("remove_days", {
    contractId: 3,
    ...on(EntryDate!),
  });
  expect((await ask("manager0", "reconcile_contract_days", { differs: true })).codes).toEqual([codeOf(3)]);
});
