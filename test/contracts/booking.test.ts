import { afterEach, beforeAll, describe, expect, test, vi } from "vitest";
import { type Agent, sharedSandbox } from "../support/sandbox.ts";
import { at, contract, entriesOn, entry, GOOD_FRIDAY, on, requestsOf } from "./rows.ts";

const sandbox = sharedSandbox({
  throttling: false,
  contracts: [
    contract(1),
    contract(2, { Contractor: at("twin"), LatestExecutionDate: "2025-06-30" }),
    contract(3, { Contractor: at("twin"), StartDate: "2025-06-02", Country: "US" }),
    contract(4, { Contractor: at("twin"), Status: "Closed" }),
    contract(5, { Contractor: at("small"), OnSiteTargetDays: 2 }),
    contract(6, { Contractor: at("undated"), StartDate: null }),
    contract(7, { Contractor: at("mixed"), LatestExecutionDate: "2024-01-01" }),
    contract(8, { Contractor: at("mixed"), Country: null, OnSiteTargetDays: null }),
  ],
  entries: [
    entry(4, "2025-02-03"),
    entry(1, "2025-11-01"),
    entry(1, "2025-11-03"),
    { ...entry(1, "2025-11-03"), Note: "differs" },
  ],
  holidays: [
    GOOD_FRIDAY,
    { Title: "Company day", HolidayDate: "2025-04-22", Country: " * " },
    { Title: "Juneteenth", HolidayDate: "2025-06-19", Country: "us" },
    { Title: "Summer bank holiday", HolidayDate: "2025-08-25", Country: "England" },
  ],
  config: { limits: { silenceSeconds: 1.5 } },
});

let contractor: Agent;
let twin: Agent;
beforeAll(async () => {
  contractor = await sandbox.connect("calendar", "contractor");
  twin = await sandbox.connect("calendar", "twin");
});
afterEach(() => sandbox.control("DELETE", "/faults"));

const outcomes = (answer: any) => answer.days.map((day: any) => day.reason ?? day.result);
const writesOf = async (work: () => Promise<unknown>) =>
  (await requestsOf(sandbox, work)).filter(({ method }) => method !== "GET");

describe("book_days", () => {
  test("books working days, skips the rest with a reason, and a repeat writes nothing", async () => {
    const input = { from: "2025-04-17", to: "2025-04-23", type: "offsitehalf", note: "Tom's <b>review</b>" };
    const answer = await contractor.call("book_days", input);

    expect(outcomes(answer)).toEqual([
      "booked",
      "holiday",
      "weekend",
      "weekend",
      "booked",
      "holiday",
      "booked",
    ]);
    expect(answer.contracts).toMatchObject([{ id: 1, offSite: { target: 20, used: 1.5, remaining: 18.5 } }]);
    const entries = await entriesOn(sandbox, input.from, input.to);
    expect(entries).toMatchObject(
      ["2025-04-17", "2025-04-21", "2025-04-23"].map((date) => ({
        ...entry(1, date, "OffSiteHalf"),
        Note: input.note,
      })),
    );
    expect((await sandbox.state("contracts")).contracts[0]).toMatchObject({
      OnSiteUsedDays: 3,
      OffSiteUsedDays: 1.5,
    });

    const record = (await sandbox.audit()).at(-1);
    expect(record.items.toSorted()).toEqual(
      [...entries.map(({ Id }) => `CalendarEntries/${Id}`), "Contracts/1"].toSorted(),
    );
    expect(record.arguments).toEqual({ from: input.from, to: input.to, type: "OffSiteHalf" });

    const repeat = async () =>
      expect((await contractor.call("book_days", input)).summary).toEqual({ unchanged: 3, skipped: 4 });
    expect(await writesOf(repeat)).toEqual([]);
  });

  test("a dry run shows the plan and its totals, and writes nothing", async () => {
    const small = await sandbox.connect("calendar", "small");
    const dryRun = async () =>
      expect(
        await small.call("book_days", { from: "2025-01-03", to: "2025-01-08", dryRun: true }),
      ).toMatchObject({
        summary: { to_book: 3, skipped: 3 },
        days: [{ reason: "outside_contract" }, { reason: "weekend" }, {}, {}, {}, {}],
        warnings: ["Contract 5 is over its on-site target: 3 of 2 days."],
      });
    expect(await writesOf(dryRun)).toEqual([]);
  });

  test("changes a day's type only when told which, and in place", async () => {
    await contractor.call("book_days", { ...on("2025-05-06"), type: "OffSiteFull", note: "kept" });
    const [before] = await entriesOn(sandbox, "2025-05-06");

    const asked = await contractor.call("book_days", { from: "2025-05-06", to: "2025-05-07" });
    expect(asked).toMatchObject({ outcome: "needs_choice", needed: ["type"] });
    expect(await entriesOn(sandbox, "2025-05-06", "2025-05-07")).toEqual([before]);

    const changed = await contractor.call("book_days", { ...on("2025-05-06"), type: "OnSiteHalf" });
    expect(changed.days).toMatchObject([
      { result: "changed", replaced: { contractId: 1, type: "OffSiteFull" } },
    ]);
    expect(await entriesOn(sandbox, "2025-05-06")).toEqual([{ ...before, EntryType: "OnSiteHalf" }]);
  });

  test("asks which contract when a day is open on two, and moves a day only when told", async () => {
    const asked = await twin.call("book_days", { from: "2025-05-30", to: "2025-06-02" });
    expect(asked).toMatchObject({
      outcome: "needs_choice",
      options: [{ contractId: 2 }, { contractId: 3 }],
      days: [{ date: "2025-06-02" }],
    });
    expect(await entriesOn(sandbox, "2025-05-30", "2025-06-02")).toEqual([]);

    await twin.call("book_days", { ...on("2025-06-02"), contractId: 2 });
    const [before] = await entriesOn(sandbox, "2025-06-02");
    const moved = await twin.call("book_days", { ...on("2025-06-02"), contractId: "3" });
    expect(moved.days).toMatchObject([{ result: "changed", contractId: 3, replaced: { contractId: 2 } }]);
    expect(moved.contracts).toMatchObject([{ onSite: { used: 0 } }, { onSite: { used: 1 } }]);
    expect(await entriesOn(sandbox, "2025-06-02")).toEqual([{ ...before, ContractId: 3 }]);
  });

  test("a holiday on one of two contracts leaves the day open on the other", async () => {
    expect((await twin.call("book_days", on("2025-06-19"))).days).toMatchObject([
      { result: "booked", contractId: 2 },
    ]);
  });

  test("gaps in a contractor's contracts are warnings, as long as one contract has its dates", async () => {
    const answer = await (await sandbox.connect("calendar", "mixed")).call("book_days", on("2025-08-04"));
    expect(answer.days).toMatchObject([{ result: "booked", contractId: 8 }]);
    expect(answer.warnings.join(" ")).toMatch(
      /no target.*no valid country.*Nothing can be booked on contract 7/,
    );
  });

  test("a holiday whose country cannot be read is not applied, and both tools say so", async () => {
    const warning = expect.stringMatching(/without a valid country.*2025-08-25/);
    expect(await contractor.call("book_days", { ...on("2025-08-25"), dryRun: true })).toMatchObject({
      summary: { to_book: 1 },
      warnings: [warning],
    });
    expect(await contractor.call("get_holidays", { ...on("2025-08-25"), country: "GB" })).toMatchObject({
      total: 0,
      message: warning,
    });
  });

  test("leaves alone an entry on a Closed contract, and a day that holds two entries that differ", async () => {
    const book = async () => {
      const closed = await twin.call("book_days", { ...on("2025-02-03"), contractId: 2, type: "OnSiteFull" });
      expect(outcomes(closed)).toEqual(["booked_on_inactive_contract"]);
      expect(outcomes(await contractor.call("book_days", on("2025-11-03")))).toEqual(["booked_twice"]);
    };
    expect(await writesOf(book)).toEqual([]);
  });

  test.each([
    ["twin", { contractId: 4 }, "contract_not_active"],
    ["twin", { contractId: 1 }, "not_found"],
    ["manager", { contractId: 1 }, "forbidden"],
    ["admin", { contractId: 1 }, "forbidden"],
    ["hr", {}, "no_active_contract"],
    ["undated", {}, "contract_incomplete"],
    ["contractor", { to: "2025-06-03" }, "invalid_input"],
    ["contractor", { to: "2025-03-02" }, "invalid_input"],
    ["contractor", { from: "2025-02-30" }, "invalid_input"],
    ["contractor", { from: "03/03/2025" }, "invalid_input"],
    ["contractor", on("0025-03-03"), "invalid_input"],
    ["contractor", on("9999-12-31"), "invalid_input"],
    ["contractor", { type: "Sick" }, "invalid_input"],
  ])("%s with %j is refused: %s", async (user, input, code) => {
    const agent = await sandbox.connect("calendar", user);
    const book = async () =>
      expect(await agent.call("book_days", { ...on("2025-03-03"), ...input })).toMatchObject({
        outcome: "refused",
        code,
      });
    expect(await writesOf(book)).toEqual([]);
  });

  test("four racing bookings leave one entry a day", async () => {
    const week = { from: "2025-09-01", to: "2025-09-05" };
    const agents = await Promise.all([1, 2, 3, 4].map(() => sandbox.connect("calendar", "contractor")));
    const answers = await Promise.all(agents.map((agent) => agent.call("book_days", week)));

    expect(answers.map(({ summary }) => summary.booked ?? 0).toSorted((a, b) => a - b)).toEqual([0, 0, 0, 5]);
    expect((await entriesOn(sandbox, week.from, week.to)).map(({ EntryDate }) => EntryDate.slice(8))).toEqual(
      ["01", "02", "03", "04", "05"],
    );
  });

  test("31 days cost one write for each working day and ten other requests", async () => {
    const requests = await requestsOf(sandbox, () =>
      contractor.call("book_days", { from: "2025-07-01", to: "2025-07-31" }),
    );
    expect(requests).toHaveLength(23 + 10);
    expect(new Set(requests.map(({ user }) => user))).toEqual(new Set([at("contractor")]));
  });
});

describe("when a write goes wrong", () => {
  const fault = (effect: string, more = {}) =>
    sandbox.fault({ method: "POST", path: "CalendarEntries", effect, times: 1, ...more });

  test.each([
    ["applied-then-504", "2025-10-01"],
    ["429", "2025-10-02"],
  ])("after %s there is one entry, and the answer is ok", async (effect, date) => {
    await fault(effect);
    expect(await contractor.call("book_days", on(date))).toMatchObject({
      outcome: "ok",
      summary: { booked: 1 },
    });
    expect(await entriesOn(sandbox, date)).toHaveLength(1);
  });

  test.each([
    ["403", "refused", "upstream_denied", "2025-09-15", "2025-09-17"],
    ["429", "failed", "upstream_unavailable", "2025-09-22", "2025-09-24"],
    ["503", "failed", "upstream_unavailable", "2025-10-06", "2025-10-08"],
    ["hang", "unknown", "outcome_unknown", "2025-10-20", "2025-10-22"],
  ])("after %s one day is %s, and a repeat books only that", async (effect, result, code, from, to) => {
    await fault(effect, { retryAfter: 120 });
    const answer = await contractor.call("book_days", { from, to });
    expect(answer).toMatchObject({ outcome: "failed", code, summary: { booked: 2, [result]: 1 } });
    expect((await entriesOn(sandbox, from, to)).map(({ EntryDate }) => EntryDate)).toEqual(
      answer.days.filter((day: any) => day.result === "booked").map((day: any) => day.date),
    );

    expect((await contractor.call("book_days", { from, to })).summary).toEqual({ unchanged: 2, booked: 1 });
    expect(await entriesOn(sandbox, from, to)).toHaveLength(3);
  });

  /** Starts a booking, and returns once a request of it has been throttled. */
  async function heldBack(date: string) {
    await sandbox.control("DELETE", "/requests");
    const booking = contractor.call("book_days", on(date));
    const isHeldBack = async () => (await sandbox.requests()).some(({ status }) => status === 429);
    await vi.waitUntil(isHeldBack, { timeout: 20_000, interval: 10 });
    return { booking };
  }

  test("a write that lands after the first read-back is found by the second", async () => {
    await fault("reset");
    await fault("429", { method: "GET", skip: 2 });
    const { booking } = await heldBack("2025-10-13");
    await sandbox.control("POST", "/entries", entry(1, "2025-10-13"));
    expect(await booking).toMatchObject({ outcome: "ok", summary: { booked: 1 } });
  });

  test("an earlier booking that lands during its repeat leaves one entry, counted once", async () => {
    const usedIn = (answer: any) => answer.contracts[0].onSite.used;
    const before = usedIn(await contractor.call("get_my_contracts"));
    await fault("429");
    const { booking } = await heldBack("2025-10-14");
    const { Id } = await sandbox.control("POST", "/entries", entry(1, "2025-10-14"));
    expect(usedIn(await booking)).toBe(before + 1);
    expect(await entriesOn(sandbox, "2025-10-14")).toMatchObject([{ Id }]);
  });

  test("a write that cannot be read back is reported as unknown, and is still audited", async () => {
    // Throttling holds the write back until reads have been made to fail.
    await fault("429");
    const { booking } = await heldBack("2025-10-24");
    await fault("reset", { method: "GET", times: 99 });

    expect(await booking).toMatchObject({
      outcome: "failed",
      code: "outcome_unknown",
      days: [{ result: "unknown" }],
    });
    const entries = await entriesOn(sandbox, "2025-10-24");
    expect(entries).toHaveLength(1);
    expect((await sandbox.audit()).at(-1).items).toEqual([`CalendarEntries/${entries[0].Id}`]);
  });

  test("a UsedDays column that cannot be refreshed is a warning", async () => {
    await fault("503", { path: "items(1)" });
    const answer = await contractor.call("book_days", on("2025-10-27"));
    expect(answer).toMatchObject({ outcome: "ok", summary: { booked: 1 } });
    expect(answer.warnings).toContainEqual(expect.stringContaining("UsedDays"));
    expect(await writesOf(() => contractor.call("book_days", on("2025-10-27")))).toEqual([]);
  });
});

describe("remove_days", () => {
  test("recycles every entry in the range, weekends and duplicates too, even past a 504", async () => {
    await sandbox.fault({ method: "POST", path: "recycle", effect: "applied-then-504", times: 1 });
    const remove = async () => {
      const answer = await contractor.call("remove_days", {
        from: "2025-11-01",
        to: "2025-11-03",
        contractId: 1,
      });
      expect(outcomes(answer)).toEqual(["removed", "nothing_booked", "removed"]);
    };
    expect((await writesOf(remove)).filter(({ url }) => url.endsWith("/recycle()"))).toHaveLength(3);
    expect(await entriesOn(sandbox, "2025-11-01", "2025-11-03")).toEqual([]);
  });

  test("touches only the named contract, and only an Active one", async () => {
    expect((await twin.call("remove_days", { ...on("2025-02-03"), contractId: 2 })).summary).toEqual({
      skipped: 1,
    });
    expect((await twin.call("remove_days", { ...on("2025-02-03"), contractId: 4 })).code).toBe(
      "contract_not_active",
    );
    expect(await entriesOn(sandbox, "2025-02-03")).toHaveLength(1);
  });
});
