import { afterEach, describe, expect, test } from "vitest";
import { sharedSandbox } from "../support/sandbox.ts";
import { at, bytesOf, contract, entry, GOOD_FRIDAY, on } from "./rows.ts";

/** Bookings as people ask for them. Each is one call, with no id and no date worked out from the calendar. */

const [MON, TUE, WED, THU, FRI, SAT, SUN] = [3, 4, 5, 6, 7, 8, 9].map((day) => `2025-03-0${day}`);
const WEEK = { from: MON, to: SUN };
const NEXT_WEEK = { from: "2025-03-10", to: "2025-03-16" };

const sandbox = sharedSandbox({ throttling: false, contracts: [], entries: [], holidays: [GOOD_FRIDAY] });
afterEach(() => sandbox.control("DELETE", "/faults"));

let people = 0;

/** A new contractor. Entries are written as "03-04 A OnSiteHalf note", where A is their first contract. */
async function contractorWith(entries: string[] = [], contracts: object[] = [{}]) {
  const user = `worker${++people}`;
  const ids: number[] = [];
  for (const cells of contracts) {
    const { Id: _, ...row } = contract(people, { Contractor: at(user), ...cells });
    ids.push((await sandbox.control("POST", "/contracts", row)).Id);
  }
  for (const [date, letter, type, Note] of entries.map((text) => text.split(" "))) {
    await sandbox.control("POST", "/entries", {
      ...entry(ids["AB".indexOf(letter)], `2025-${date}`, type),
      Note,
    });
  }
  const agent = await sandbox.connect("calendar", user);
  return {
    ids,
    book: (input: any) =>
      agent.call("book_days", {
        ...input,
        contractId: input.on && ids["AB".indexOf(input.on)],
        on: undefined,
      }),
    remove: (input: object) => agent.call("remove_days", input),
    stored: async () =>
      (await sandbox.state()).entries
        .filter(({ ContractId }) => ids.includes(ContractId))
        .map((row) =>
          `${row.EntryDate.slice(5)} ${"AB"[ids.indexOf(row.ContractId)]} ${row.EntryType} ${row.Note ?? ""}`.trim(),
        )
        .toSorted(),
  };
}

const full = (...dates: string[]) => dates.map((date) => `${date} A OnSiteFull`);
const HALVES = ["03-04 A OffSiteHalf", "03-04 A OnSiteHalf"];
const MOVE = { ...on(THU), moveFrom: TUE };
const TWO = [{}, {}];

test.each<[string, string[], object, string[], object[]?]>([
  [
    "on site Monday to Wednesday all March, but not the 12th",
    [],
    {
      from: "2025-03-01",
      to: "2025-03-31",
      weekdays: ["Mon", "Tue", "Wed"],
      except: ["2025-03-12"],
      type: "OnSiteFull",
    },
    full(..."03 04 05 10 11 17 18 19 24 25 26 31".split(" ").map((day) => `03-${day}`)),
  ],
  ["shift Tuesday to Thursday", ["03-04 A OffSiteHalf workshop"], MOVE, ["03-06 A OffSiteHalf workshop"]],
  ["a remote day", [], { ...on(MON), type: "OffSiteFull" }, ["03-03 A OffSiteFull"]],
  [
    "a morning in the office and an afternoon at home",
    [],
    { ...on(TUE), onSiteHalf: [TUE], offSiteHalf: [TUE] },
    HALVES,
  ],
  [
    "make Friday a half day",
    ["03-07 A OffSiteFull review"],
    { ...on(FRI), type: "Half" },
    ["03-07 A OffSiteHalf review"],
  ],
  [
    "two days on site and the rest of the week remote",
    [],
    { ...WEEK, onSiteFull: ["Mon", "tue"], type: "OffSiteFull" },
    [...full("03-03", "03-04"), "03-05 A OffSiteFull", "03-06 A OffSiteFull", "03-07 A OffSiteFull"],
  ],
  [
    "repeat the previous week",
    ["03-03 A OnSiteFull kickoff", ...HALVES],
    { ...NEXT_WEEK, copyWeekOf: WED },
    [
      "03-03 A OnSiteFull kickoff",
      ...HALVES,
      "03-10 A OnSiteFull",
      "03-11 A OffSiteHalf",
      "03-11 A OnSiteHalf",
    ],
  ],
  [
    "Saturday's release, with a note",
    [],
    { ...on(SAT), workedDayOff: true, note: "cutover" },
    ["03-08 A OnSiteFull cutover"],
  ],
  [
    "a holiday that was worked",
    [],
    { ...on("2025-04-18"), workedDayOff: true, note: "outage" },
    ["04-18 A OnSiteFull outage"],
  ],
  [
    "only the days named, a date before its weekday",
    [],
    { from: MON, to: "2025-03-11", onSiteFull: ["Mon"], offSiteHalf: ["2025-03-10"] },
    ["03-03 A OnSiteFull", "03-10 A OffSiteHalf"],
  ],
  ["a contract with no days on site", [], on(MON), ["03-03 A OffSiteFull"], [{ OnSiteTargetDays: 0 }]],
  ["a week in Israel", [], { from: THU, to: SUN }, full("03-06", "03-09"), [{ Country: "IL" }]],
  [
    "a copy in Egypt, whose week starts on Sunday",
    full("03-02"),
    { from: SUN, to: "2025-03-13", copyWeekOf: WED },
    full("03-02", "03-09"),
    [{ Country: "EG" }],
  ],
  [
    "a copy on to the next contract",
    full("03-03"),
    { ...NEXT_WEEK, copyWeekOf: MON },
    ["03-03 A OnSiteFull", "03-10 B OnSiteFull"],
    [{ LatestExecutionDate: FRI }, { StartDate: SAT }],
  ],
  ["a second half", [HALVES[1]], { ...on(TUE), type: "OffSiteHalf", alongside: true }, HALVES],
  ["another half instead", [HALVES[1]], { ...on(TUE), type: "OffSiteHalf", alongside: false }, [HALVES[0]]],
  [
    "a half on each contract",
    [HALVES[1]],
    { ...on(TUE), type: "OnSiteHalf", on: "B", alongside: true },
    [HALVES[1], "03-04 B OnSiteHalf"],
    TWO,
  ],
  [
    "changing one contract's half",
    [HALVES[1], "03-04 B OnSiteHalf"],
    { ...on(TUE), type: "OffSiteHalf", on: "A", alongside: false },
    [HALVES[0], "03-04 B OnSiteHalf"],
    TWO,
  ],
  ["keeping one of two halves", HALVES, { ...on(TUE), type: "OnSiteHalf", alongside: false }, [HALVES[1]]],
  ["two halves to a full day", HALVES, { ...on(TUE), type: "OnSiteFull" }, full("03-04")],
  [
    "a full day to two halves",
    full("03-04"),
    { ...on(TUE), onSiteHalf: ["Tue"], offSiteHalf: ["Tue"] },
    HALVES,
  ],
  ["moving two halves", HALVES, MOVE, ["03-06 A OffSiteHalf", "03-06 A OnSiteHalf"]],
  [
    "a move that replaces",
    ["03-04 A OffSiteFull", "03-06 A OnSiteFull old"],
    { ...MOVE, alongside: false },
    ["03-06 A OffSiteFull"],
  ],
  ["moving a week", full("03-03", "03-07"), { ...NEXT_WEEK, moveFrom: MON }, full("03-10", "03-14")],
])("%s takes one call, and a repeat changes nothing", async (_words, before, input, after, contracts) => {
  const { book, stored } = await contractorWith(before, contracts);
  expect(await book(input)).toMatchObject({ outcome: "ok" });
  expect(await stored()).toEqual(after);
  const { outcome, summary } = await book(input);
  expect([outcome, summary.booked, summary.changed, summary.removed]).toEqual([
    "ok",
    undefined,
    undefined,
    undefined,
  ]);
  expect(await stored()).toEqual(after);
});

const asks = (...needed: string[]) => ({ outcome: "needs_choice", needed });
const skips = (reason: string) => ({ outcome: "ok", days: [{ result: "skipped", reason }] });
const INVALID = { outcome: "refused", code: "invalid_input" };

test.each<[string, string[], object, object, object[]?]>([
  ["a different half", [HALVES[1]], { ...on(TUE), type: "OffSiteHalf" }, asks("alongside")],
  [
    "a half on another contract",
    [HALVES[1]],
    { ...on(TUE), type: "OnSiteHalf", on: "B" },
    asks("alongside"),
    TWO,
  ],
  [
    "a half beside a full day",
    full("03-04"),
    { ...on(TUE), type: "OffSiteHalf", alongside: true },
    skips("day_full"),
  ],
  [
    "a third half",
    HALVES,
    { ...on(TUE), type: "OnSiteHalf", on: "B", alongside: true },
    skips("day_full"),
    TWO,
  ],
  ["a full day in no place, over two halves", HALVES, { ...on(TUE), type: "Full" }, asks("type")],
  ["a move on to another booking", [...full("03-04"), "03-06 A OffSiteFull"], MOVE, asks("alongside")],
  [
    "a move on to another note",
    ["03-04 A OnSiteFull one", "03-06 A OnSiteFull two"],
    MOVE,
    asks("alongside"),
  ],
  ["a move to a weekend", full("03-04"), { ...on(SAT), moveFrom: TUE }, skips("weekend")],
  ["a move of nothing", [], MOVE, skips("nothing_to_move")],
  ["a move that overlaps itself", full("03-03"), { from: TUE, to: WED, moveFrom: MON }, INVALID],
  ["a day off without a note", [], { ...on(SAT), workedDayOff: true }, INVALID],
  ["a note without the word that it was worked", [], { ...on(SAT), note: "cutover" }, skips("weekend")],
  ["more than a day", [], { ...on(MON), onSiteFull: ["Mon"], offSiteHalf: ["Mon"] }, INVALID],
  ["an exception in another month", [], { ...WEEK, except: ["2025-04-04"] }, INVALID],
  ["a copy that is also a move", full("03-04"), { ...MOVE, copyWeekOf: MON }, INVALID],
])("%s writes nothing", async (_words, before, input, answer, contracts) => {
  const { book, stored } = await contractorWith(before, contracts);
  expect(await book(input)).toMatchObject(answer);
  expect(await stored()).toEqual(before);
});

test("a week off is cleared on every Active contract, with no id", async () => {
  const kept = ["03-10 A OnSiteFull"];
  const { remove, stored } = await contractorWith(
    [HALVES[1], "03-04 B OnSiteHalf", "03-07 B OffSiteFull", ...kept],
    TWO,
  );
  expect(await remove(WEEK)).toMatchObject({ outcome: "ok", summary: { removed: 2, skipped: 5 } });
  expect(await stored()).toEqual(kept);
});

test("a quarter takes one call, and its answer stays under 10 kB", async () => {
  const { book, stored } = await contractorWith();
  const answer = await book({ from: "2025-07-01", to: "2025-09-30" });
  expect(answer.summary).toEqual({ booked: 66, skipped: 26 });
  expect(await stored()).toHaveLength(66);
  expect(bytesOf(answer)).toBeLessThan(10_240);
});

test.each([
  [{ Country: "SE" }, on("2025-12-18"), /SE in 2025.*setup --holidays SE"/],
  [{ LatestExecutionDate: "2026-12-31" }, on("2026-12-25"), /Holidays were not checked.*GB in 2026/],
  [{}, { ...on(SAT), workedDayOff: true, note: "cutover" }, /is a finding.*2025-03-08/],
])("on %j, booking %j warns", async (cells, input, warning) => {
  const { book } = await contractorWith([], [cells]);
  expect((await book(input)).warnings).toEqual([expect.stringMatching(warning)]);
});

describe("when a write goes wrong", () => {
  const fault = (effect: string, path = "CalendarEntries") =>
    sandbox.fault({ method: "POST", path, effect, times: 1 });
  const applyLate = () => sandbox.control("POST", "/faults/apply", {});

  test.each<[string, string[], object, string, string[], string[]]>([
    ["a move keeps the old date", full("03-04"), MOVE, "CalendarEntries", full("03-04"), full("03-06")],
    ["a move is finished", full("03-04"), MOVE, "recycle", full("03-04", "03-06"), full("03-06")],
    [
      "a split does not overfill the date",
      full("03-04"),
      { ...on(TUE), onSiteHalf: [TUE], offSiteHalf: [TUE] },
      "CalendarEntries",
      full("03-04"),
      HALVES,
    ],
    [
      "a merge does not overfill the date",
      HALVES,
      { ...on(TUE), type: "OnSiteFull" },
      "recycle",
      HALVES,
      full("03-04"),
    ],
  ])("%s", async (_name, before, input, path, between, after) => {
    const { book, stored } = await contractorWith(before);
    await fault("403", path);
    expect(await book(input)).toMatchObject({ outcome: "failed", code: "upstream_denied" });
    expect(await stored()).toEqual(between);
    expect(await book(input)).toMatchObject({ outcome: "ok" });
    expect(await stored()).toEqual(after);
  });

  test.each([
    [true, HALVES],
    [false, [HALVES[0]]],
  ])("a half that arrives late, after another with alongside %s, leaves %j", async (alongside, after) => {
    const { book, remove, stored } = await contractorWith();
    await fault("504-then-applied");
    expect(await book({ ...on(TUE), type: "OnSiteHalf" })).toMatchObject({ code: "outcome_unknown" });
    await book({ ...on(TUE), type: "OffSiteHalf", alongside });
    await applyLate();
    await remove(on("2025-06-02"));
    expect(await stored()).toEqual(after);
  });

  test("a late change to a full day cannot overfill a date that has since gained a half", async () => {
    const { book, stored } = await contractorWith([HALVES[1]]);
    await fault("504-then-applied");
    await book({ ...on(TUE), type: "OnSiteFull" });
    expect(await book({ ...on(TUE), type: "OffSiteHalf", alongside: true })).toMatchObject({ outcome: "ok" });
    await applyLate();
    expect(await stored()).toEqual(HALVES);
  });
});
