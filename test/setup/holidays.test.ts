import { describe, expect, test } from "vitest";
import { formatDay, parseDay } from "../../domain/contracts/day.ts";
import { publicHolidays, yearsToCover } from "../../src/operator/public-holidays.ts";
import { gatehouse } from "../support/cli.ts";
import { ownSandbox } from "../support/sandbox.ts";
import { NO_LISTS, setup, sharePointWrites } from "./site.ts";

const YEAR = { first: 2027, last: 2027 };
/** The bank holidays of England and Wales, with Christmas on the weekend and again on its substitute days. */
const ENGLAND = "01-01 03-26 03-29 05-03 05-31 08-30 12-25 12-26 12-27 12-28"
  .split(" ")
  .map((day) => `2027-${day}`);

const datesOf = (place: string, years = YEAR) =>
  publicHolidays([place], years).holidays.map(({ day }) => formatDay(day));

describe("finding a place's holidays", () => {
  test.each(["GB-ENG", " gb-eng ", "UK-ENG", "GB-England"])("%j is England", (place) => {
    expect(datesOf(place)).toEqual(ENGLAND);
  });

  test.each([
    ["GB", /GB-ENG +England.*GB-SCT +Scotland/s],
    ["US", /US-only/],
    ["DE-BY", /DE-BY-KATH/],
    ["GB-Cornwall", /GB has no region "Cornwall".*GB-WLS/s],
    ["JP-13", /Ask for JP/],
    ["England", /two-letter country code/],
    ["AQ", /No holidays are known/],
  ])("%s is refused, with what to say instead", (place, message) => {
    expect(() => datesOf(place)).toThrow(message);
  });

  test("two regions of one country are refused, and a repeat is not", () => {
    expect(() => publicHolidays(["GB-ENG", "GB-SCT"], YEAR)).toThrow("would be mixed");
    expect(publicHolidays(["GB-ENG", "uk-england"], YEAR).holidays).toHaveLength(ENGLAND.length);
  });

  test("a country needs no region where regions add nothing, or on request", () => {
    expect(datesOf("BE")).toContain("2027-07-21");
    expect(datesOf("FR-only")).not.toContain("2027-03-26");
    expect(datesOf("FR-57")).toContain("2027-03-26");
  });

  test("a holiday of several days has a row for each, also into the next year", () => {
    expect(datesOf("RO").slice(0, 2)).toEqual(["2027-01-01", "2027-01-02"]);
    expect(datesOf("KR")).toEqual(expect.arrayContaining(["2027-09-14", "2027-09-15", "2027-09-16"]));
    expect(datesOf("SZ", { first: 2028, last: 2028 })).toContain("2028-01-02");
    expect(datesOf("SZ").at(-1)).toBe("2027-12-31");
  });

  test("a holiday that begins at sunset does not take the day before", () => {
    expect(datesOf("TR").filter((date) => date.startsWith("2027-03"))).toEqual([
      "2027-03-09",
      "2027-03-10",
      "2027-03-11",
    ]);
  });

  test("an afternoon off is named and left out", () => {
    expect(datesOf("IS")).not.toContain("2027-12-24");
    expect(publicHolidays(["IS"], YEAR).notes).toContainEqual(expect.stringContaining("IS 2027-12-24"));
  });

  test("a customary day off is named and left out", () => {
    expect(datesOf("SE")).not.toContain("2027-12-24");
    expect(publicHolidays(["SE"], YEAR).notes).toContainEqual(
      expect.stringMatching(/customary.*SE 2027-12-24, Christmas Eve/),
    );
  });

  test.each([
    ["SE", "2027-03-01", "2027-04-01", 2027, 2028],
    ["SE", "2024-03-01", "2030-01-01", 2024, 2030],
    ["BE", "2024-03-01", "2030-01-01", 2027, 2028],
    ["SE", "1925-03-01", "8900-12-31", 2017, 2037],
  ])("a contract in %s from %s to %s gives Sweden the years %i to %i", (country, start, end, first, last) => {
    const contracts = [{ country, start: parseDay(start), end: parseDay(end) }];
    expect(yearsToCover(["se-only"], contracts, parseDay("2027-01-04")!)).toEqual({ first, last });
  });

  test.each(["27", "2028-2027", "2027-2037", "soon"])("--years %s is refused", async (years) => {
    const { status, stderr } = await gatehouse(["setup", "--holidays", "BE", "--years", years]);
    expect({ status, stderr }).toEqual({ status: 1, stderr: expect.stringContaining("such as 2027-2028") });
  });
});

describe("importing", () => {
  const ENGLAND_2027 = ["--holidays", "GB-ENG", "--years", "2027"];

  test.each(["Pacific/Auckland", "America/Los_Angeles"])(
    "dates hold on a new site in %s",
    async (timeZone) => {
      const site = await ownSandbox({ timeZone, columns: NO_LISTS });
      const planned = await setup(site, "--dry-run", ...ENGLAND_2027);
      expect(await sharePointWrites(site)).toEqual([]);
      const run = await setup(site, ...ENGLAND_2027);
      expect(run.steps).toEqual(planned.steps.map((step) => ({ ...step, state: "done" })));

      const { holidays } = await site.state("holidays");
      expect(holidays.map(({ HolidayDate }) => HolidayDate)).toEqual(ENGLAND);
      expect(holidays[1]).toMatchObject({ Title: "Good Friday", Country: "GB" });
    },
  );

  test("days already off stay as people typed them, and no row is added twice", async () => {
    const typed = [
      { Id: 1, Title: "New Year", HolidayDate: "2027-01-01", Country: "*" },
      { Id: 2, Title: "summer day off", HolidayDate: "2027-08-30", Country: " uk " },
      { Id: 3, Title: "Paasmaandag", HolidayDate: "2027-03-29", Country: "BE" },
      { Id: 4, Title: "Office party" },
    ];
    const site = await ownSandbox({ holidays: typed });
    await site.fault({ method: "POST", path: "Holidays')/items", effect: "applied-then-504", times: 2 });
    expect(await setup(site, ...ENGLAND_2027)).toMatchObject({ status: 0, ready: true });
    expect(await setup(site, ...ENGLAND_2027)).toMatchObject({ status: 0, steps: [] });

    const { holidays } = await site.state("holidays");
    expect(holidays.slice(0, 4)).toEqual(typed);
    expect(holidays.slice(4).map(({ HolidayDate }) => HolidayDate)).toEqual(
      ENGLAND.filter((date) => date !== "2027-01-01" && date !== "2027-08-30"),
    );
  });

  test("nothing is imported under the wrong time zone, or for a place that needs a region", async () => {
    const site = await ownSandbox({ holidays: [], config: { contracts: { timeZone: "Europe/Brussels" } } });
    expect(await setup(site, "--holidays", "BE,GB")).toEqual({
      status: 1,
      stderr: expect.stringContaining("GB-ENG"),
    });
    expect(await sharePointWrites(site)).toEqual([]);

    const { status, steps } = await setup(site, ...ENGLAND_2027);
    expect(status).toBe(1);
    expect(steps.at(-1)).toMatchObject({
      state: "blocked",
      reason: expect.stringContaining("contracts.timeZone"),
    });
    expect((await site.state("holidays")).holidays).toEqual([]);
  });
});
