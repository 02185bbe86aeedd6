import fc from "fast-check";
import { expect, test } from "vitest";
import { daysOf, WEEKDAYS } from "../../domain/contracts/day.ts";
import { uncheckedHolidaysWarning, workCalendars } from "../../domain/contracts/holidays.ts";
import { contractsSection } from "../../endpoints/contract-reads/settings.ts";
import { calendarsWith, day, defaults } from "./cases.ts";

test.each([
  ["GB", "Sat Sun"],
  ["IL", "Fri Sat"],
  ["EG", "Fri Sat"],
  ["IN", "Sat Sun"],
  ["IR", "Thu Fri"],
  [undefined, "Sat Sun"],
])("the weekend of %s is %s, where only Iran's is configured", (country, weekend) => {
  expect(workCalendars([], { IR: ["Fri", "Thu"] })(country).weekend.join(" ")).toBe(weekend);
});

test.each([{ Israel: ["Sat"] }, { il: ["Sat"] }, { IL: ["Saturday"] }])(
  "weekends %j is refused",
  (weekends) => {
    expect(contractsSection.safeParse({ ...defaults, weekends }).error?.issues[0]?.path[0]).toBe("weekends");
  },
);

test("counting working days by whole weeks equals counting them one by one", () => {
  const near = fc.integer({ min: -40, max: 40 });
  fc.assert(
    fc.property(fc.subarray([...WEEKDAYS]), fc.array(near), near, near, (weekend, off, from, to) => {
      const holidays = off.map((day) => ({ day, name: "Holiday", country: "GB" }));
      const calendar = workCalendars(holidays, { GB: weekend })("GB");
      expect(calendar.workingDaysIn({ from, to })).toBe(
        daysOf({ from, to }).filter(calendar.isWorkingDay).length,
      );
    }),
    { seed: 1 },
  );
});

test.each([
  ["GB", ["2025-12-25"], undefined],
  ["GB", ["2025-12-25", "2026-01-01"], "GB in 2026"],
  ["SE", ["2025-12-25", "2026-01-01"], "SE in 2025, 2026"],
])("holidays of %s on %j are missing for %s", (country, dates, missing) => {
  const calendars = calendarsWith({ "2025-04-18": "GB", "2026-05-01": "*" });
  const warning = uncheckedHolidaysWarning(country, dates.map(day), calendars);
  expect(warning?.match(/on file for (.*?)\./)?.[1]).toBe(missing);
});
