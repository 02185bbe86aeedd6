import { describe, expect, test } from "vitest";
import { ownSandbox, sharedSandbox } from "../support/sandbox.ts";
import { at, contract, entry, moreRowsOf, on, pagesOf, requestsOf } from "./rows.ts";
import { expectedLines, type Line, totalsOf, untidyPortfolio } from "./untidy-portfolio.ts";

const PERIOD = { from: "2025-03-10", to: "2025-05-20" };

const nameOf = (address: string | null) => address && `Person ${address.split("@")[0]}`;
const KEYS: Record<string, (line: Line) => string | null> = {
  contract: ({ row }) => row.ContractCode,
  contractor: ({ row }) => nameOf(row.Contractor),
  vendor: ({ row }) => (row.Vendor === "TBD" ? null : row.Vendor),
  framework: ({ row }) => row.FrameworkContract,
  manager: ({ row }) => nameOf(row.ContractManager),
  country: ({ row }) => row.Country,
  month: ({ date }) => date.slice(0, 7),
};
const plain = (key: string | null) => key?.trim().toLowerCase() ?? null;
const figuresOf = (row: any) =>
  Object.fromEntries(Object.keys(totalsOf([])).map((name) => [name, row[name]]));
const names = (user: string) => (row: any) => [row.Contractor, row.ContractManager].includes(at(user));

describe.each([
  [150, 3],
  [60, 8],
])("%i untidy contracts, from seed %i", (size, seed) => {
  const portfolio = untidyPortfolio(size, seed);
  const people = portfolio.contracts.flatMap((row) => [row.Contractor ?? [], row.ContractManager].flat());
  const sandbox = sharedSandbox({
    ...portfolio,
    throttling: false,
    names: Object.fromEntries(people.map((address) => [address, nameOf(address)])),
    groups: { Accounts: [at("accountant")] },
    config: { contracts: { groups: { finance: "Accounts" } } },
  });
  const everything = expectedLines(portfolio, () => true, PERIOD.from, PERIOD.to);

  describe.each([
    ["hr", "oversight", () => true],
    ["accountant", "oversight", () => true],
    ["admin", "calendar", () => true],
    ["manager1", "oversight", names("manager1")],
    ["manager0", "calendar", names("manager0")],
    ["worker2", "calendar", names("worker2")],
    ["worker3", "oversight", names("worker3")],
  ] as const)("%s, on %s", (user, endpoint, mayRead) => {
    const lines = expectedLines(portfolio, mayRead, PERIOD.from, PERIOD.to);

    test.each(Object.keys(KEYS))("by %s, gets the same as an independent calculation", async (groupBy) => {
      const pages = await pagesOf(await sandbox.connect(endpoint, user), "report_days", {
        ...PERIOD,
        groupBy,
      });
      const rows = pages.flatMap((page) => page.rows);
      const keyOf = (line: Line) => plain(KEYS[groupBy]!(line));
      expect(totalsOf(lines).days).toBeGreaterThan(0);
      for (const page of pages) expect(figuresOf(page.summary)).toEqual(totalsOf(lines));
      expect(rows).toHaveLength(new Set(lines.map(keyOf)).size);
      for (const row of rows) {
        expect(figuresOf(row)).toEqual(totalsOf(lines.filter((line) => keyOf(line) === plain(row.key))));
      }

      // The first answer alone has every row.
      const brief = ({ key, onSite, offSite, days, hours }: any) =>
        [key, onSite, offSite, days, hours ?? "missing"].join();
      expect([...pages[0].rows, ...moreRowsOf(pages[0])].map(brief)).toEqual(rows.map(brief));
    });
  });

  test.each<[object, (row: any) => boolean]>([
    [{ vendor: "FABRIKAM" }, (row) => plain(row.Vendor) === "fabrikam"],
    [{ framework: "fw-2", country: "uk" }, (row) => row.FrameworkContract === "FW-2" && row.Country === "GB"],
    [{ manager: at("manager1") }, (row) => row.ContractManager === at("manager1")],
    [{ endsBefore: "2025-12-19" }, (row) => row.LatestExecutionDate === "2025-05-12"],
    [{ includeClosed: false }, (row) => row.Status !== "Closed"],
    [{ contractId: 3 }, (row) => row.Id === 3],
  ])("the filter %j", async (filter, fits) => {
    const hr = await sandbox.connect("oversight", "hr");
    const { summary } = await hr.call("report_days", { ...PERIOD, ...filter });
    expect(summary.days).toBeGreaterThan(0);
    expect(figuresOf(summary)).toEqual(totalsOf(everything.filter(({ row }) => fits(row))));
  });
});

describe("a small site", () => {
  const NEXT_YEAR = { StartDate: "2026-01-01", LatestExecutionDate: "2026-12-31" };
  const WEEK = { from: "2025-04-14", to: "2025-04-20" };
  const sandbox = sharedSandbox({
    throttling: false,
    contracts: [
      contract(1, { Contractor: at("ann") }),
      contract(2, { Contractor: at("ann"), Vendor: "Fabrikam Secret", ContractManager: at("other") }),
      contract(3, { Contractor: at("ann2"), Vendor: "Fabrikam, Ltd.", HoursPerDay: null }),
      contract(4, { Contractor: at("bob"), Vendor: "Northwind" }),
      contract(5, { Contractor: at("cy"), Status: "Closed" }),
      contract(6, { Contractor: at("di"), StartDate: "2025-05-01" }),
      contract(7, { ...NEXT_YEAR, Contractor: at("eve") }),
      contract(8, { ...NEXT_YEAR, Contractor: at("fay"), Country: "IL" }),
    ],
    entries: [
      entry(1, "2025-04-14", "OffSiteHalf"),
      entry(2, "2025-04-15"),
      entry(3, "2025-04-15"),
      entry(4, "2025-04-13"),
      entry(4, "2025-04-21"),
    ],
    holidays: [{ Title: "Good Friday", HolidayDate: "2025-04-18", Country: "GB" }],
    names: { [at("ann")]: "Ann Sample", [at("ann2")]: "Ann Sample", [at("bob")]: "Bob Sample" },
  });
  const report = async (user: string, input: object) =>
    (await sandbox.connect("oversight", user)).call("report_days", { ...WEEK, ...input });
  const keys = async (user: string, input: object) =>
    (await report(user, input)).rows.map(({ key }: any) => key);

  test("a day booked on another contract is not unbooked, unless that would reveal the contract", async () => {
    expect((await report("ann", { contractId: 1 })).rows).toMatchObject([
      { unbookedDates: ["2025-04-16", "2025-04-17"], halfBookedDates: ["2025-04-14"] },
    ]);
    expect((await report("manager", { contractId: 1 })).rows).toMatchObject([
      { unbookedDates: ["2025-04-15", "2025-04-16", "2025-04-17"] },
    ]);
  });

  test("unbooked days in a year without holidays on file come with a warning", async () => {
    expect(await report("bob", {})).not.toHaveProperty("warnings");
    expect((await report("eve", on("2026-12-25"))).warnings).toEqual([expect.stringContaining("GB in 2026")]);
  });

  test("a Friday in Israel is not a working day, and a Sunday is", async () => {
    expect((await report("fay", { from: "2026-01-08", to: "2026-01-11" })).rows).toMatchObject([
      { unbookedDates: ["2026-01-08", "2026-01-11"] },
    ]);
  });

  test("who booked nothing leaves out contracts that are Closed or not running", async () => {
    expect(await keys("hr", { only: "booked_nothing" })).toEqual(["C-4"]);
    const tuesday = { ...on("2025-04-15"), only: "booked_nothing" };
    expect(await keys("hr", tuesday)).toEqual(["C-1", "C-4"]);
    expect(await keys("hr", { ...tuesday, groupBy: "contractor" })).toEqual(["Bob Sample"]);
  });

  test("two people of one name have a row each, and hours that are not known are not zero", async () => {
    expect(await report("hr", { groupBy: "contractor", only: "on_site" })).toMatchObject({
      summary: { days: 2.5, hours: null, knownHours: 12, daysWithoutHours: 1, contractors: 2 },
      rows: [
        { key: `Ann Sample (${at("ann")})`, hours: 12 },
        { key: `Ann Sample (${at("ann2")})`, hours: null },
      ],
    });
  });

  test.each([
    ["hr", "Fabrikam", { similarVendors: ["Fabrikam Secret", "Fabrikam, Ltd."] }],
    ["manager", "Fabrikam", { similarVendors: ["Fabrikam, Ltd."] }],
    ["manager", "Fabrikam Ltd", { similarVendors: ["Fabrikam", "Fabrikam, Ltd."] }],
    ["manager", "fabri", { matchedVendors: ["Fabrikam", "Fabrikam, Ltd."] }],
    ["manager", "Northwind", {}],
    ["bob", "Fabrikam", {}],
  ])("%s asks for the vendor %s and is told %j", async (user, vendor, told) => {
    const { similarVendors, matchedVendors } = await report(user, { vendor });
    expect({ similarVendors, matchedVendors }).toEqual(told);
  });

  test("a hidden contract is like one that does not exist, and someone without contracts gets no figure", async () => {
    for (const contractId of [2, 99])
      expect((await report("manager", { contractId })).code).toBe("not_found");
    expect(await report("nobody", {})).toMatchObject({
      message: expect.stringContaining("None of your contracts"),
      summary: { days: 0, contracts: 0 },
      rows: [],
    });
  });

  test.each([
    [{ to: "2025-04-13" }, "before from"],
    [{ to: "2028-04-14" }, "1096 at most"],
    [{ groupBy: "week" }, "groupBy"],
  ])("%j is refused", async (input, cause) => {
    expect(await report("hr", input)).toMatchObject({
      code: "invalid_input",
      message: expect.stringContaining(cause),
    });
  });
});

test.each([true, false])(
  "past 5,000 entries, only the period's are read (lookup indexes work: %s)",
  async (lookupIndexes) => {
    const portfolio = untidyPortfolio(150, 5);
    const sandbox = await ownSandbox({ ...portfolio, throttling: false, unverified: { lookupIndexes } });
    expect(portfolio.entries.length).toBeGreaterThan(5_000);
    for (const [user, mayRead] of [
      ["hr", () => true],
      ["manager2", names("manager2")],
    ] as const) {
      const agent = await sandbox.connect("oversight", user);
      const requests = await requestsOf(sandbox, async () => {
        const { summary } = await agent.call("report_days", PERIOD);
        expect(figuresOf(summary)).toEqual(
          totalsOf(expectedLines(portfolio, mayRead, PERIOD.from, PERIOD.to)),
        );
      });
      const reads = requests.filter(({ url }) => url.includes("EntryType"));
      expect(reads.length).toBeGreaterThan(0);
      for (const { url } of reads) expect(url).toMatch(/EntryDate ge .*2025-03-09.* lt .*2025-05-21/);
      // Only a read through an index that SharePoint will not use meets the threshold.
      const refused = requests.filter(({ status }) => status !== 200);
      expect(refused.length > 0).toBe(!lookupIndexes && user !== "hr");
    }
  },
);
