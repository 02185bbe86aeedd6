import fc from "fast-check";
import { expect, test } from "vitest";
import { ENTRY_TYPES, type Entry } from "../../domain/contracts/entries.ts";
import { reconcile } from "../../domain/contracts/reconciliation.ts";
import { compared, valuesToSave } from "../../domain/contracts/sign-off.ts";
import { booked, calendarsWith, contractWith, day } from "./cases.ts";
import { plusDays } from "./rows.ts";

const today = day("2025-03-20");

function differences(before: Entry[], after: Entry[], through?: string, holidays = {}) {
  const result = (entries: Entry[], saved?: object, calendars = calendarsWith()) =>
    reconcile(
      { contract: contractWith({}, { saved }), entries },
      { today, calendars, bookedTwice: new Map() },
    );
  const saved = valuesToSave(result(before), through ? day(through) : undefined, today);
  return compared(result(after, saved, calendarsWith(holidays))).differences;
}

const [PAST, AHEAD] = [booked("2025-03-04"), booked("2025-04-08")];

test.each<[string, Entry[], string[]]>([
  ["a later day", [PAST, AHEAD, booked("2025-03-05")], []],
  ["an earlier day", [PAST, AHEAD, booked("2025-02-03")], ["2025-02"]],
  ["a day that was booked ahead and is gone", [PAST], ["2025-04"]],
])("after a save without a date, %s", (_name, after, months) => {
  expect(differences([PAST, AHEAD], after)).toMatchObject({ differs: months.length > 0, months });
});

test.each([
  ["2025-03-04", true],
  ["2025-03-05", false],
])("a new holiday on %s: differs is %s", (date, differs) => {
  expect(differences([PAST], [PAST], "2025-03-14", { [date]: "GB" }).differs).toBe(differs);
});

test("after a sign-off, exactly the closed dates whose entries changed are named", () => {
  const through = "2025-03-03";
  const date = fc.integer({ min: 0, max: 9 }).map((offset) => plusDays("2025-02-25", offset));
  const rows = fc.array(fc.tuple(date, fc.constantFrom(...ENTRY_TYPES)), { maxLength: 5 });
  fc.assert(
    fc.property(rows, rows, rows, (kept, removed, added) => {
      const typesOn = (list: string[][], date: string) =>
        list
          .filter(([on]) => on === date)
          .map(String)
          .toSorted()
          .join();
      const dates = [...new Set([...removed, ...added].map(([on]) => on))]
        .filter((on) => on <= through && typesOn(removed, on) !== typesOn(added, on))
        .toSorted();
      const entries = (list: string[][]) => list.map(([on, type]) => booked(on!, type));
      expect(
        differences(entries([...kept, ...removed]), entries([...added, ...kept]), through),
      ).toMatchObject({ differs: dates.length > 0, dates });
    }),
    { seed: 1, numRuns: 300 },
  );
});
