import fc from "fast-check";
import { Temporal } from "temporal-polyfill";
import { expect, test } from "vitest";
import { formatDay, parseDay } from "../../domain/contracts/day.ts";
import { dayAt, startOf } from "../../src/microsoft/contracts/site-dates.ts";
import { ownSandbox } from "../support/sandbox.ts";
import { contract, entriesOn, entry, on, plusDays } from "./rows.ts";

test.each([
  ["America/Los_Angeles", ["2025-03-09", "2025-11-02"]],
  ["Europe/London", ["2025-03-30", "2025-10-26"]],
  ["Pacific/Auckland", ["2025-04-06", "2025-09-28"]],
])("dates are right in %s on both sides of each clock change", async (timeZone, sundays) => {
  const [first, last] = [plusDays(sundays[0]!, -2), plusDays(sundays[1]!, 1)];
  const sandbox = await ownSandbox({
    timeZone,
    contracts: [contract(1, { StartDate: first, LatestExecutionDate: last })],
    entries: sundays.map((sunday) => entry(1, sunday)),
    holidays: sundays.map((sunday) => ({
      Title: "Day off",
      HolidayDate: plusDays(sunday, 2),
      Country: "GB",
    })),
  });
  const contractor = await sandbox.connect("calendar", "contractor");

  for (const sunday of sundays) {
    const range = { from: plusDays(sunday, -2), to: plusDays(sunday, 2) };
    const dates = [range.from, sunday, plusDays(sunday, 1)];
    expect((await contractor.call("book_days", range)).summary).toEqual({ booked: 2, skipped: 3 });
    expect((await entriesOn(sandbox, range.from, range.to)).map(({ EntryDate }) => EntryDate)).toEqual(dates);
    expect(await contractor.call("get_calendar", { contractId: 1, ...range })).toMatchObject({
      entries: dates.map((date) => ({ date })),
      holidays: [{ date: range.to }],
    });
  }

  const before = Temporal.Now.plainDateISO(timeZone).toString();
  const mine = await contractor.call("get_my_contracts");
  expect([before, Temporal.Now.plainDateISO(timeZone).toString()]).toContain(mine.today);
  expect(mine.contracts).toMatchObject([
    { startDate: first, latestExecutionDate: last, onSite: { used: 6 } },
  ]);
  const manager = await sandbox.connect("oversight", "manager");
  expect((await manager.call("reconcile_contract_days")).contracts[0].findings).toEqual([
    { kind: "weekend", count: 2, dates: sundays },
  ]);
});

test("a configured zone that is not the site's fails instead of shifting a day", async () => {
  // The two agree in winter, which is when this contract starts and ends.
  const sandbox = await ownSandbox({
    timeZone: "UTC",
    contracts: [contract(1)],
    entries: [],
    holidays: [],
    config: { contracts: { timeZone: "Europe/London" } },
  });
  const contractor = await sandbox.connect("calendar", "contractor");
  const mismatch = { outcome: "failed", code: "time_zone_mismatch" };
  expect(await contractor.call("book_days", on("2025-07-01"))).toMatchObject(mismatch);
  expect((await sandbox.state("entries")).entries).toEqual([]);

  await sandbox.control("POST", "/entries", entry(1, "2025-07-01"));
  expect(await contractor.call("get_my_contracts")).toMatchObject(mismatch);
});

test("a day starts when Temporal says it does, also where clocks change at midnight", () => {
  const agrees = (timeZone: string, day: number) => {
    const start = Temporal.PlainDate.from(formatDay(day)).toZonedDateTime(timeZone).epochMilliseconds;
    expect(startOf(timeZone, day)).toBe(start);
    expect([dayAt(timeZone, start - 1), dayAt(timeZone, start)]).toEqual([day - 1, day]);
  };
  agrees("America/Santiago", parseDay("2025-09-07")!);
  agrees("America/Santiago", parseDay("2025-04-06")!);
  agrees("America/Havana", parseDay("2025-11-02")!);
  const zones = fc.constantFrom(
    "UTC",
    "Asia/Kathmandu",
    "America/St_Johns",
    "Pacific/Kiritimati",
    "Africa/Cairo",
    "Australia/Lord_Howe",
  );
  fc.assert(fc.property(zones, fc.integer({ min: 18_000, max: 22_000 }), agrees), { seed: 1, numRuns: 300 });
});
