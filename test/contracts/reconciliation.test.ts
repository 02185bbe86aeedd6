import fc from "fast-check";
import { expect, test } from "vitest";
import { formatDay } from "../../domain/contracts/day.ts";
import { ENTRY_TYPES, type Entry } from "../../domain/contracts/entries.ts";
import { detailsOf, doubleBookings, reconcile } from "../../domain/contracts/reconciliation.ts";
import { booked, calendarsWith, contractWith, day } from "./cases.ts";
import { plusDays } from "./rows.ts";

const calendars = calendarsWith({ "2025-04-18": "GB", "2025-05-01": "DE", "2025-05-02": "*" });
const engagements = [1, 2].map((contractId) => ({ contractId, contractorId: 1 }));

function reconciled(cells: object, entries: Entry[]) {
  return reconcile(
    { contract: contractWith(cells), entries: entries.filter(({ contractId }) => contractId === 1) },
    { today: day("2025-03-05"), calendars, bookedTwice: doubleBookings(engagements, entries) },
  );
}

const [MON, TUE, WED, THU] = ["2025-03-03", "2025-03-04", "2025-03-05", "2025-03-06"];
const days = (...dates: string[]) => dates.map((date) => booked(date));

test.each<[string, object, Entry[], string, string[]]>([
  ["nothing booked", {}, [], "Compliant", []],
  [
    "exactly on target",
    { onSiteTargetDays: "1.5" },
    [booked(MON), booked(TUE, "OnSiteHalf")],
    "Compliant",
    [],
  ],
  [
    "half a day over",
    { onSiteTargetDays: "1" },
    [booked(TUE, "OnSiteHalf"), booked(MON)],
    "Over target",
    [`over_on_site_target ${TUE}`],
  ],
  [
    "over from the second day",
    { onSiteTargetDays: "1" },
    days(WED, MON, TUE),
    "Over target",
    [`over_on_site_target ${TUE} ${WED}`],
  ],
  [
    "a target of zero, with on-site days to spare",
    { offSiteTargetDays: "0" },
    [booked(MON, "OffSiteHalf")],
    "Over target",
    [`over_off_site_target ${MON}`],
  ],
  [
    "over target before missing data",
    { onSiteTargetDays: "0", country: "" },
    days(MON),
    "Over target",
    [`over_on_site_target ${MON}`, "missing_data country"],
  ],
  ["the first and last day", {}, days("2025-01-06", "2025-05-23"), "Compliant", []],
  [
    "days outside use no target",
    { onSiteTargetDays: "0" },
    days("2025-01-03", "2025-05-26"),
    "Cannot reconcile",
    ["before_start 2025-01-03", "after_end 2025-05-26"],
  ],
  [
    "a weekend",
    {},
    days("2025-03-07", "2025-03-08", "2025-03-09"),
    "Cannot reconcile",
    ["weekend 2025-03-08 2025-03-09"],
  ],
  [
    "own and common holidays only",
    {},
    days("2025-04-18", "2025-05-01", "2025-05-02"),
    "Cannot reconcile",
    ["holiday 2025-04-18 2025-05-02"],
  ],
  ["twice on one contract", {}, days(MON, MON), "Cannot reconcile", [`double_booking ${MON}`]],
  [
    "twice across contracts",
    {},
    [booked(MON), booked(MON, "OffSiteHalf", 2)],
    "Cannot reconcile",
    [`double_booking ${MON}`],
  ],
  [
    "a half on site and a half off",
    {},
    [booked(MON, "OnSiteHalf"), booked(MON, "OffSiteHalf")],
    "Compliant",
    [],
  ],
  [
    "a half on each of two contracts",
    {},
    [booked(MON, "OnSiteHalf"), booked(MON, "OnSiteHalf", 2)],
    "Compliant",
    [],
  ],
  [
    "the same half twice",
    {},
    [booked(MON, "OnSiteHalf"), booked(MON, "OnSiteHalf")],
    "Cannot reconcile",
    [`double_booking ${MON}`],
  ],
  [
    "three halves",
    {},
    [booked(MON, "OnSiteHalf"), booked(MON, "OffSiteHalf"), booked(MON, "OnSiteHalf", 2)],
    "Cannot reconcile",
    [`double_booking ${MON}`],
  ],
  [
    "Israel's weekend",
    { country: "IL" },
    days("2025-03-07", "2025-03-08", "2025-03-09"),
    "Cannot reconcile",
    ["weekend 2025-03-07 2025-03-08"],
  ],
  [
    "twice on the other contract only",
    {},
    [booked(MON), booked(TUE, "OnSiteFull", 2), booked(TUE, "OnSiteFull", 2)],
    "Compliant",
    [],
  ],
  ["an unknown type", {}, [booked(MON, "Sick")], "Cannot reconcile", [`unknown_entry_type ${MON}`]],
  ["an undated entry", {}, days(""), "Cannot reconcile", ["missing_data entryDate"]],
  [
    "Closed, up to today",
    { status: "closed" },
    days(TUE, WED),
    "Compliant",
    [`contract_not_active ${TUE} ${WED}`],
  ],
  ["Closed, tomorrow", { status: "Closed" }, days(THU), "Cannot reconcile", [`contract_not_active ${THU}`]],
  ["Draft, unbooked", { status: "Draft" }, [], "Compliant", []],
  ["Draft, booked", { status: "Draft" }, days(MON), "Cannot reconcile", [`contract_not_active ${MON}`]],
  ["no status, booked", { status: "" }, days(MON), "Cannot reconcile", [`contract_not_active ${MON}`]],
  ["no start", { startDate: "" }, [], "Cannot reconcile", ["missing_data startDate"]],
  [
    "an end before the start",
    { latestExecutionDate: "2025-01-05" },
    [],
    "Cannot reconcile",
    ["missing_data latestExecutionDate"],
  ],
  ["no such country", { country: "XQ" }, [], "Cannot reconcile", ["missing_data country"]],
  [
    "both targets empty",
    { onSiteTargetDays: "", offSiteTargetDays: " " },
    [],
    "Cannot reconcile",
    ["missing_data onSiteTargetDays offSiteTargetDays"],
  ],
  ["an empty target, unused", { offSiteTargetDays: "" }, days(MON), "Compliant", []],
  [
    "an empty target, used",
    { onSiteTargetDays: "" },
    days(MON),
    "Cannot reconcile",
    ["missing_data onSiteTargetDays"],
  ],
  [
    "a negative target",
    { offSiteTargetDays: "-5" },
    [],
    "Cannot reconcile",
    ["missing_data offSiteTargetDays"],
  ],
  [
    "a target that could be 1.5 or 1,500",
    { onSiteTargetDays: "1,500" },
    [],
    "Cannot reconcile",
    ["missing_data onSiteTargetDays"],
  ],
  ["fields that counting does not need", { vendor: "", hoursPerDay: "" }, days(MON), "Compliant", []],
])("%s", (_name, cells, entries, status, findings) => {
  const result = reconciled(cells, entries);
  expect(result.status).toBe(status);
  expect(
    result.findings.map((found) =>
      [found.kind, ...found.days.map(formatDay), ...(found.fields ?? [])].join(" "),
    ),
  ).toEqual(findings);
});

const anyEntries = fc.array(
  fc
    .tuple(
      fc.integer({ min: 0, max: 160 }),
      fc.constantFrom(...ENTRY_TYPES, "Sick"),
      fc.constantFrom(1, 1, 2),
    )
    .map(([offset, type, id]) => booked(plusDays("2024-12-27", offset), type, id)),
  { maxLength: 60, size: "max" },
);
const anyCells = fc.record({
  onSiteTargetDays: fc.constantFrom("", "0", "2.5", "8"),
  offSiteTargetDays: fc.constantFrom("", "0", "6"),
  status: fc.constantFrom("Active", "Closed", "Draft"),
});
const RUNS = { seed: 1, numRuns: 200 };

test("the order of entries changes nothing", () => {
  const shuffled = anyEntries.chain((entries) =>
    fc.tuple(fc.constant(entries), fc.shuffledSubarray(entries, { minLength: entries.length })),
  );
  fc.assert(
    fc.property(anyCells, shuffled, (cells, [entries, reordered]) => {
      expect(reconciled(cells, reordered)).toEqual({
        ...reconciled(cells, entries),
        entries: expect.any(Array),
      });
    }),
    RUNS,
  );
});

test("every booked day is counted once, inside the period or outside it", () => {
  fc.assert(
    fc.property(anyCells, anyEntries, (cells, entries) => {
      const { used, daysOutsidePeriod } = reconciled(cells, entries);
      const own = entries.filter(({ contractId, type }) => contractId === 1 && type);
      const halves = own.filter(({ type }) => type!.endsWith("Half"));
      expect(used.onSite + used.offSite + daysOutsidePeriod).toBe(own.length - halves.length / 2);
    }),
    RUNS,
  );
});

test("booking more never ends Over target", () => {
  fc.assert(
    fc.property(anyCells, anyEntries, anyEntries, (cells, entries, more) => {
      fc.pre(reconciled(cells, entries).status === "Over target");
      expect(reconciled(cells, [...entries, ...more]).status).toBe("Over target");
    }),
    RUNS,
  );
});

test("the saved details fit a single line of text, even with every finding", () => {
  const entries = [
    ...days("2025-01-03", "2025-05-26", "2025-03-08", "2025-04-18", MON, MON, ""),
    booked(TUE, "OffSiteFull"),
    booked(WED, "Sick"),
  ];
  const details = detailsOf(
    reconciled({ onSiteTargetDays: "0", offSiteTargetDays: "0", status: "Draft" }, entries),
  );
  expect(details).toMatch(
    /^Booked 4 of 0 on-site days and 1 of 0 off-site days\. Findings: .* and \d more\.$/,
  );
  expect(details.length).toBeLessThanOrEqual(255);
});
