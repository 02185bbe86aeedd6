import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { daysOf } from "../../domain/contracts/day.ts";
import { healthOf } from "../../domain/contracts/health.ts";
import { contractsSection, STARTING_THRESHOLDS } from "../../endpoints/contract-reads/settings.ts";
import { booked, calendarsWith, contractWith, day, defaults } from "./cases.ts";
import { plusDays, weekdaysFrom } from "./rows.ts";

const WORKING_DAYS = weekdaysFrom("2025-01-06", 100);
/** On a Saturday, so that a holiday is on file and the contract still has 100 working days. */
const ON_FILE = { "2025-01-11": "GB" };

interface Case {
  /** Today, as a working day of the contract or as a date. */
  today?: number | string;
  used?: number;
  ahead?: number;
  /** Off-site days, used on the latest working days. */
  offSite?: number;
  cells?: object;
  holidays?: Record<string, string>;
  thresholds?: object;
}

function health({
  today = 40,
  used = 40,
  ahead = 0,
  offSite = 0,
  cells,
  holidays = ON_FILE,
  thresholds,
}: Case) {
  const date = typeof today === "string" ? today : WORKING_DAYS[today - 1]!;
  const past = WORKING_DAYS.filter((candidate) => candidate <= date);
  const halves = (amount: number, dates: string[]) =>
    Array.from({ length: amount * 2 }, (_, index) =>
      booked(dates[Math.floor(index / 2) % dates.length]!, "OnSiteHalf"),
    );
  return healthOf(
    {
      contract: contractWith({ onSiteTargetDays: "100", offSiteTargetDays: "0", ...cells }),
      entries: [
        ...halves(used, past),
        ...halves(ahead, WORKING_DAYS.slice(past.length)),
        ...past.slice(past.length - offSite).map((each) => booked(each, "OffSiteFull")),
      ],
    },
    {
      today: day(date),
      calendars: calendarsWith(holidays),
      thresholds: { ...STARTING_THRESHOLDS, silentWorkingDays: 100, ...thresholds },
    },
  );
}

describe("burn rate", () => {
  test.each([
    [40, 0, "Green"],
    [49.5, 9.5, "Green"],
    [50, 10, "Amber"],
    [64.5, 24.5, "Amber"],
    [65, 25, "Red"],
    [15.5, -24.5, "Green"],
    [15, -25, "Amber"],
    [0, -40, "Amber"],
  ])("%d days used on working day 40 is %d points: %s", (used, points, status) => {
    expect(health({ used }).lines.burnRate).toMatchObject({
      status,
      figures: { points, elapsedPercent: 40 },
    });
  });

  test.each<[string, Case, object]>([
    ["0.3 less 0.2 is ten points", { today: 20, used: 30 }, { status: "Amber" }],
    ["days booked ahead are not used yet", { ahead: 60 }, { status: "Green" }],
    ["but they can exceed a target", { ahead: 60.5 }, { status: "Red" }],
    ["the tenth working day", { today: 10, used: 10 }, { status: "Unknown", reason: "too_early" }],
    ["the eleventh", { today: 11, used: 11 }, { status: "Green" }],
    [
      "a holiday is no working day",
      { today: 11, used: 9, holidays: { "2025-01-07": "GB" } },
      { reason: "too_early" },
    ],
    [
      "a shorter wait, if configured",
      { today: 3, used: 3, thresholds: { settlingWorkingDays: 2 } },
      { status: "Green" },
    ],
    ["before the start", { today: "2024-12-01", used: 0 }, { reason: "too_early" }],
    [
      "over target while too early",
      { today: 2, used: 2, cells: { onSiteTargetDays: "1" } },
      { status: "Red" },
    ],
    ["over target without a start", { cells: { onSiteTargetDays: "1", startDate: "" } }, { status: "Red" }],
    ["days against an empty target", { cells: { onSiteTargetDays: "" } }, { reason: "missing_data" }],
    [
      "targets of zero",
      { used: 0, cells: { onSiteTargetDays: "0", offSiteTargetDays: "0" } },
      { reason: "nothing_to_measure" },
    ],
    ["after the end", { today: "2026-01-01", used: 80 }, { figures: { elapsedPercent: 100, points: -20 } }],
  ])("%s", (_name, given, line) => {
    expect(health(given).lines.burnRate).toMatchObject(line);
  });
});

describe("runway", () => {
  // At a day per working day, 100 days last until working day 100, which is 23 May.
  test.each([
    [-1, "Green"],
    [13, "Green"],
    [14, "Amber"],
    [44, "Amber"],
    [45, "Red"],
  ])("running out %i days early is %s", (daysEarly, status) => {
    const { runway } = health({ cells: { latestExecutionDate: plusDays("2025-05-23", daysEarly) } }).lines;
    expect(runway).toMatchObject({ status, figures: { runsOutOn: "2025-05-23", daysEarly } });
  });

  test.each<[string, Case, object]>([
    ["a part of a day rounds up", { used: 60 }, { figures: { runsOutOn: "2025-04-08", daysEarly: 45 } }],
    [
      "a holiday ahead puts it off",
      { holidays: { "2025-04-18": "GB" } },
      { figures: { runsOutOn: "2025-05-26" } },
    ],
    [
      "days already gone",
      { used: 30, cells: { onSiteTargetDays: "30", offSiteTargetDays: "0" } },
      { status: "Red", figures: { runsOutOn: "2025-02-14" } },
    ],
    ["nothing used", { used: 0 }, { status: "Green", figures: { runsOutOn: null } }],
    ["days left over at the end", { today: "2025-06-02" }, { status: "Green", figures: { runsOutOn: null } }],
    ["too early", { today: 10, used: 10 }, { status: "Unknown", reason: "too_early" }],
    ["Closed", { used: 70, cells: { status: "Closed" } }, { status: "Unknown", reason: "not_active" }],
    [
      "days booked ahead reach the target",
      { used: 20, ahead: 30, cells: { onSiteTargetDays: "50" } },
      { status: "Amber", figures: { runsOutOn: "2025-04-11", daysEarly: 42 } },
    ],
    [
      "they do so before there is a rate",
      { today: 2, used: 0, ahead: 20, cells: { onSiteTargetDays: "20" } },
      { status: "Red", figures: { runsOutOn: "2025-02-04" } },
    ],
    [
      "they leave one day, which lasts two at the rate so far",
      { used: 20, ahead: 29, cells: { onSiteTargetDays: "50" } },
      { figures: { runsOutOn: "2025-04-14" } },
    ],
  ])("%s", (_name, given, line) => {
    expect(health(given).lines.runway).toMatchObject(line);
  });
});

describe("each target is judged apart", () => {
  test("a target that is used up is Red, though the two together are on pace", () => {
    expect(health({ cells: { onSiteTargetDays: "40", offSiteTargetDays: "60" } })).toMatchObject({
      status: "Red",
      lines: {
        burnRate: { status: "Red", figures: { place: "onSite", points: 60 } },
        runway: { status: "Red", figures: { place: "onSite", runsOutOn: "2025-02-28" } },
      },
    });
  });

  test("an exceeded target says by how much", () => {
    expect(health({ cells: { onSiteTargetDays: "35.5" } }).attention).toEqual([
      "Booked over the on-site target, by 4.5 days.",
      "The on-site days ran out on 2025-02-24, 88 days before the end.",
    ]);
  });

  test("the worse may be off site", () => {
    const cells = { onSiteTargetDays: "50", offSiteTargetDays: "20" };
    expect(health({ used: 20, offSite: 16, cells })).toMatchObject({
      lines: {
        burnRate: { status: "Red", figures: { place: "offSite", points: 40 } },
        runway: { status: "Red", figures: { place: "offSite", runsOutOn: "2025-03-14" } },
      },
      runsOut: { onSite: day("2025-05-23"), offSite: day("2025-03-14") },
    });
  });
});

describe("a contractor who has stopped booking", () => {
  const thresholds = { silentWorkingDays: STARTING_THRESHOLDS.silentWorkingDays };

  test.each<[Case, string[]]>([
    [{ today: 60, used: 40 }, []],
    [{ today: 61, used: 40 }, ["Nothing is booked since 2025-02-28, 20 working days ago."]],
    [{ today: 21, used: 0 }, ["Nothing is booked since the start, 20 working days ago."]],
    [{ today: 61, used: 40, ahead: 1 }, []],
    [{ today: 61, used: 40, cells: { status: "Closed" } }, []],
  ])("%j needs attention for %j", (given, attention) => {
    const result = health({ ...given, thresholds });
    expect(result.attention).toEqual(attention);
    expect(result.status === "Amber").toBe(attention.length > 0);
  });

  test("has nothing left to book once the days are used up", () => {
    const { attention } = health({ today: 90, cells: { onSiteTargetDays: "40" }, thresholds });
    expect(attention.join()).not.toContain("Nothing is booked");
  });
});

test.each([
  ["100", "Green", []],
  ["55", "Amber", ["The on-site days run out on 2025-03-21."]],
  ["40", "Red", ["The on-site days ran out on 2025-02-28."]],
])("with an end in 9999, a target of %s is %s", (onSiteTargetDays, status, attention) => {
  expect(health({ cells: { onSiteTargetDays, latestExecutionDate: "9999-12-31" } })).toMatchObject({
    status,
    attention,
    lines: {
      burnRate: { status: "Unknown", reason: "open_ended" },
      runway: { figures: { daysEarly: null } },
      endDate: { status: "Green", figures: { daysToEnd: null } },
    },
    evidence: { workingDays: null },
  });
});

describe("end date", () => {
  const fullyBooked = { onSiteTargetDays: "40", offSiteTargetDays: "0" };
  test.each([
    [31, {}, "Green"],
    [30, {}, "Amber"],
    [8, {}, "Amber"],
    [7, {}, "Red"],
    [0, {}, "Red"],
    [0, fullyBooked, "Green"],
    [0, { onSiteTargetDays: "30", offSiteTargetDays: "1" }, "Red"],
    [-1, fullyBooked, "Red"],
    [-1, { status: "Closed" }, "Unknown"],
    [7, { status: "Draft" }, "Unknown"],
    [7, { onSiteTargetDays: "" }, "Unknown"],
    [7, { latestExecutionDate: "" }, "Unknown"],
  ])("%i days before the end with %j is %s", (daysLeft, cells, status) => {
    expect(health({ today: plusDays("2025-05-23", -daysLeft), cells }).lines.endDate.status).toBe(status);
  });
});

test.each<[Case, string, string, string]>([
  [{}, "Green", "Green", "High"],
  [{ today: 5, used: 5 }, "Green", "Green", "Medium"],
  [{ holidays: { "2025-01-11": "*", "2026-01-01": "GB" } }, "Green", "Green", "Medium"],
  [{ cells: { vendor: "TBD" } }, "Amber", "Amber", "High"],
  [{ cells: { country: "" } }, "Amber", "Amber", "Low"],
  [{ cells: { hoursPerDay: "80" } }, "Amber", "Amber", "High"],
  [{ cells: { vendor: "", code: "", hoursPerDay: "" } }, "Amber", "Amber", "High"],
  [{ cells: { vendor: "", code: "", hoursPerDay: "", frameworkContract: "" } }, "Red", "Red", "High"],
  [{ cells: { startDate: "" } }, "Unknown", "Amber", "Low"],
  [{ cells: { startDate: "", onSiteTargetDays: "1" } }, "Red", "Amber", "Low"],
  [{ cells: { status: "Closed" } }, "Unknown", "Green", "High"],
  [{ cells: { status: "Draft" } }, "Unknown", "Green", "High"],
])("%j is %s overall, with %s data and %s confidence", (given, status, data, confidence) => {
  expect(health(given)).toMatchObject({
    status,
    lines: { data: { status: data } },
    evidence: { confidence },
  });
});

test("the example in docs/formulas.md holds, and what needs attention comes Red first", () => {
  expect(
    health({ used: 30, ahead: 5, cells: { onSiteTargetDays: "40", offSiteTargetDays: "10" } }),
  ).toMatchObject({
    status: "Red",
    lines: { endDate: { status: "Green", figures: { daysToEnd: 84, unbookedDays: 15 } } },
    attention: [
      "Use of on-site days is 35 points ahead of the time elapsed.",
      "The on-site days run out on 2025-03-18, 66 days before the end.",
      "Use of off-site days is 40 points behind the time elapsed.",
    ],
    evidence: { targetDays: 50, usedSoFar: 30, bookedAhead: 5, workingDays: 100, workingDaysElapsed: 40 },
  });
});

test("working days counted by weeks equal those counted one by one", () => {
  const calendar = calendarsWith({ "1970-01-01": "GB", "1970-01-03": "GB", "1970-02-02": "*" })("GB");
  const anyDay = fc.integer({ min: -60, max: 60 });
  fc.assert(
    fc.property(anyDay, anyDay, (from, to) => {
      const working = daysOf({ from, to }).filter(
        (each) => new Date(each * 86_400_000).getUTCDay() % 6 !== 0 && each !== 0 && each !== 32,
      );
      expect(calendar.workingDaysIn({ from, to })).toBe(working.length);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test("thresholds have no defaults, and must be whole and in order", () => {
  const accepts = (thresholds: object) =>
    contractsSection.safeParse({ ...defaults, health: thresholds }).success;
  expect(defaults.health).toBeUndefined();
  expect(accepts(STARTING_THRESHOLDS)).toBe(true);
  expect(accepts({ agreed: true })).toBe(false);
  expect(accepts({ ...STARTING_THRESHOLDS, runway: { amberDaysEarly: 45, redDaysEarly: 14 } })).toBe(false);
});
