import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { at, contract, entriesOn, entry, weekdaysFrom } from "../contracts/rows.ts";
import { sharePointWrites } from "../setup/site.ts";
import { MAIN } from "../support/cli.ts";
import { inStoreOf } from "../support/database.ts";
import { ownSandbox, sharedSandbox } from "../support/sandbox.ts";

const CONTRACTS =
  "ContractCode,Contractor,ContractManager,StartDate,LatestExecutionDate,OnSiteTargetDays,OffSiteTargetDays,Status,Country";
const ENTRIES = "ContractCode,EntryDate,EntryType,Note";
const PEOPLE = `${at("contractor2")},${at("manager")}`;
const ITEMS = "CalendarEntries')/items";
const GUEST = "guest@northwind.example";

const site = sharedSandbox({
  timeZone: "Pacific/Auckland",
  contracts: [contract(1), contract(2), contract(3, { ContractCode: "007", Contractor: at("contractor2") })],
  entries: [{ Id: 1, ...entry(1, "2025-02-03", "OnSiteHalf") }],
  entraGroups: { "5a1e0000-0000-4000-a000-000000000009": [at("newcomer"), GUEST] },
});

async function fileOf(lines: string[]) {
  const file = join(site.data, `${randomUUID()}.csv`);
  await writeFile(file, lines.join("\n"));
  return file;
}

async function run(list: string, lines: string[], ...flags: string[]) {
  await site.control("DELETE", "/requests");
  const { status, stdout, stderr } = await site.cli("import", list, await fileOf(lines), "--json", ...flags);
  return { status, stderr, ...JSON.parse(stdout || "{}") };
}

const remarks = (...expected: [number, string, RegExp][]) =>
  expected.map(([row, column, message]) => ({ row, column, message: expect.stringMatching(message) }));

describe("contracts", () => {
  test("are added once, with people new to the site, and a row that is there is left alone", async () => {
    const lines = [
      CONTRACTS,
      `N-1,${at("Newcomer")},${at("manager")},2025-01-06,2025-07-31,"40,5",0,active,Sverige`,
      `N-2,${GUEST},${at("manager")},,,,,Draft,TBD`,
      `c-1,${at("contractor")},${at("manager")},2025-01-06,2025-12-19,99,20,Active,UK`,
    ];
    const before = (await site.state()).contracts;
    expect(await run("contracts", lines, "--dry-run")).toMatchObject({
      status: 0,
      toAdd: 2,
      added: 0,
      present: 1,
    });
    expect(await sharePointWrites(site)).toEqual([]);

    const warnings = remarks([4, "OnSiteTargetDays", /another value/]);
    expect(await run("contracts", lines)).toMatchObject({ status: 0, added: 2, toAdd: 0, warnings });
    expect(await run("contracts", lines)).toMatchObject({ status: 0, added: 0, present: 3, warnings });
    expect(await sharePointWrites(site)).toEqual([]);

    const { contracts } = await site.state();
    expect(contracts.slice(0, 3)).toEqual(before);
    expect(contracts.slice(3).sort((a, b) => a.Title.localeCompare(b.Title))).toMatchObject([
      {
        Title: "N-1",
        Contractor: at("newcomer"),
        StartDate: "2025-01-06",
        LatestExecutionDate: "2025-07-31",
        OnSiteTargetDays: 40.5,
        OffSiteTargetDays: 0,
        Status: "Active",
        Country: "SE",
      },
      { ContractCode: "N-2", Contractor: GUEST, Status: "Draft" },
    ]);
    const audit = (await site.audit()).filter(({ tool }) => tool === "import contracts");
    expect(audit.map(({ outcome, items }) => [outcome, items.sort()])).toEqual([
      ["ok", []],
      ["intent", []],
      ["ok", ["Contracts/4", "Contracts/5"]],
      ["intent", []],
      ["ok", []],
    ]);
  });

  test("every problem is listed, and one is enough to write nothing", async () => {
    const { status, problems } = await run("contracts", [
      CONTRACTS,
      `P-1,${PEOPLE},2025-01-06,2025-07-31,1,1,Active,GB`,
      `P-1,${PEOPLE},2025-08-06,2025-07-31,1,,Active,GB`,
      `7,nobody@contoso.example,The boss,01/02/2025,2025-07-31,1,1,Open,Atlantis`,
    ]);
    expect(status).toBe(1);
    expect(problems).toEqual(
      remarks(
        [3, "OffSiteTargetDays", /needs a value/],
        [3, "ContractCode", /Row 2 has the same code/],
        [3, "LatestExecutionDate", /ends before/],
        [4, "ContractManager", /not one mail address/],
        [4, "StartDate", /day or the month first/],
        [4, "Country", /"Atlantis"/],
        [4, "Status", /Draft, Active, Closed/],
        [4, "ContractCode", /"007".*leading zeros/],
        [4, "Contractor", /not an account in this tenant/],
      ),
    );
    expect(await sharePointWrites(site)).toEqual([]);
  });

  test("an app that cannot read the directory finds new people only when it imports", async () => {
    const bare = await ownSandbox({ contracts: [], withheldPermissions: ["User.Read.All"] });
    const file = await fileOf([CONTRACTS, "D-1,,,,,,,Draft", `D-2,${at("nobody")},,,,,,Draft`]);
    expect(await bare.cli("import", "contracts", file, "--dry-run")).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(/warning +row 3, Contractor: .*cannot read the directory/),
    });
    expect(await bare.cli("import", "contracts", file)).toMatchObject({
      status: 1,
      stdout: expect.stringMatching(/problem +row 3, Contractor: .*not an account/),
    });
    expect((await bare.state()).contracts).toEqual([]);
  });
});

describe("entries", () => {
  test("a date holds one day's work over all of a contractor's contracts", async () => {
    const lines = [
      ENTRIES,
      "C-2,2025-02-03,OffSiteFull",
      "C-1,2025-02-04,OnSiteHalf",
      "C-1,2025-02-04,OnSiteHalf",
      "C-2,2025-02-04,OnSiteHalf",
      "C-1,2025-02-04,OffSiteHalf",
      "007,2025-02-04,OnSiteFull",
      "7,2025-02-05,OnSiteFull",
      "C-1,2026-02-05,OnSiteFull",
    ];
    expect(await run("entries", lines)).toMatchObject({
      status: 1,
      problems: remarks(
        [2, "EntryDate", /item 1 of the list.*more than one day/],
        [4, "EntryDate", /Row 3 has the same/],
        [6, "EntryDate", /row 3 and row 5/],
        [8, "ContractCode", /"007"/],
        [9, "EntryDate", /outside the contract/],
      ),
    });
    expect(await sharePointWrites(site)).toEqual([]);
    const { stdout } = await site.cli("import", "entries", await fileOf(lines), "--dry-run");
    expect(stdout).toMatch(/problem +row 9, EntryDate: .*5 problems\. Nothing was written\./s);
  });

  test("two halves share a date, and a repeat adds nothing", async () => {
    const lines = [ENTRIES, "C-1,2025-02-03,OnSiteHalf", "C-2,2025-02-03,off-site half,=Review"];
    expect(await run("entries", lines)).toMatchObject({ status: 0, added: 1, present: 1, warnings: [] });
    expect(await run("entries", lines)).toMatchObject({ status: 0, added: 0, present: 2 });
    expect(await entriesOn(site, "2025-02-03")).toMatchObject([
      entry(1, "2025-02-03", "OnSiteHalf"),
      { ...entry(2, "2025-02-03", "OffSiteHalf"), Note: "=Review" },
    ]);
  });

  test("throttling is waited out, a lost answer is read back, and a lost row is left to the next run", async () => {
    const dates = weekdaysFrom("2025-03-03", 5);
    const lines = [ENTRIES, ...dates.map((date) => `C-1,${date},OnSiteFull`)];
    for (const effect of ["429", "applied-then-504", "503"])
      await site.fault({ method: "POST", path: ITEMS, effect, retryAfter: 0 });
    expect(await run("entries", lines)).toMatchObject({
      status: 1,
      added: 4,
      toAdd: 1,
      failures: [{ message: expect.stringContaining("HTTP 503") }],
    });
    expect(await run("entries", lines)).toMatchObject({ status: 0, added: 1, present: 4 });
    expect((await entriesOn(site, "2025-03-03", "2025-03-31")).map((each) => each.EntryDate)).toEqual(dates);
  });

  test("a signed-off date takes no new entry, and one that it has is no problem", async () => {
    const lines = [ENTRIES, "007,2025-01-07,OnSiteFull"];
    await run("entries", lines);
    const manager = await site.connect("oversight", "manager");
    await manager.call("save_reconciliation", { contractId: 3, through: "2025-01-08" });
    expect(
      await run("entries", [...lines, "007,2025-01-08,OnSiteFull", "007,2025-01-09,OnSiteFull"]),
    ).toMatchObject({
      status: 1,
      present: 1,
      problems: remarks([3, "EntryDate", /signed off through 2025-01-08.*reopen/]),
    });
    expect(await sharePointWrites(site)).toEqual([]);
  });

  test("a booking made during the import stands, and the import takes its own entry back", async () => {
    const lines = [ENTRIES, "C-1,2025-04-01,OnSiteFull"];
    // The import waits and sends the row again for as long as it is throttled.
    await site.fault({ method: "POST", path: ITEMS, effect: "429", retryAfter: 1, times: 1000 });
    const running = run("entries", lines);
    await vi.waitFor(async () => expect(await sharePointWrites(site)).not.toEqual([]), { timeout: 60_000 });
    await site.control("POST", "/entries", entry(2, "2025-04-01", "OffSiteFull"));
    await site.control("DELETE", "/faults");
    expect(await running).toMatchObject({
      status: 1,
      added: 0,
      failures: [],
      notes: [expect.stringMatching(/Row 2: .*recycle/)],
      problems: remarks([2, "EntryDate", /more than one day's work/]),
    });
    expect(await entriesOn(site, "2025-04-01")).toMatchObject([entry(2, "2025-04-01", "OffSiteFull")]);
  });

  test("an entry that a person made is never removed", async () => {
    const lines = [ENTRIES, "C-1,2025-04-02,OnSiteFull"];
    await run("entries", lines);
    await site.control("POST", "/entries", entry(1, "2025-04-02", "OnSiteFull"));
    expect(await run("entries", lines)).toMatchObject({
      warnings: remarks([2, "EntryDate", /booked twice/]),
    });
    expect(await sharePointWrites(site)).toEqual([]);
  });

  test.each([1, 2])("under faults from seed %i, repeats leave each row there once", async (seed) => {
    const dates = weekdaysFrom(`2025-0${7 + seed}-04`, 6);
    const rows = dates.flatMap((date) => [`${date} OffSiteHalf`, `${date} OnSiteHalf`]);
    const lines = [ENTRIES, ...rows.map((row) => `C-1,${row.replace(" ", ",")}`)];
    const listed = async () =>
      (await entriesOn(site, dates[0]!, dates[5]!))
        .map((each) => `${each.EntryDate} ${each.EntryType}`)
        .sort();
    const effects = [
      "403",
      "429",
      "500",
      "503",
      "reset",
      "applied-then-503",
      "applied-then-504",
      "applied-then-reset",
    ];
    const drawn = fc.sample(fc.constantFrom(...effects), { seed, numRuns: 6 });
    for (const effect of ["504-then-applied", ...drawn, "504-then-applied"])
      await site.fault({ method: "POST", path: ITEMS, effect, retryAfter: 0 });
    const first = await run("entries", lines);
    expect(first).toMatchObject({ status: 1, added: (await listed()).length });
    expect(await run("entries", lines)).toMatchObject({ status: 0, present: first.added });

    await site.control("POST", "/faults/apply");
    expect(await listed()).toHaveLength(rows.length + 2);
    await run("entries", lines, "--dry-run");
    expect(await sharePointWrites(site)).toEqual([]);
    await site.fault({ method: "POST", path: "recycle", effect: "applied-then-504" });
    expect(await run("entries", lines)).toMatchObject({ status: 0, present: rows.length, warnings: [] });
    expect(await listed()).toEqual(rows);
  });

  test("a run that is killed half way is finished by the next", async () => {
    const dates = weekdaysFrom("2025-06-02", 20);
    const lines = [ENTRIES, ...dates.map((date) => `007,${date},OnSiteFull`)];
    const written = async () =>
      (await entriesOn(site, "2025-06-01", "2025-06-30")).map((each) => each.EntryDate);
    await site.fault({ method: "POST", path: ITEMS, effect: "hang", skip: 10, times: 8 });
    const child = spawn(process.execPath, [
      MAIN,
      "import",
      "entries",
      await fileOf(lines),
      "--config",
      site.config,
    ]);
    const ended = once(child, "exit");
    await vi
      .waitFor(async () => expect(await site.control("GET", "/faults")).toEqual([]), { timeout: 60_000 })
      .finally(() => child.kill("SIGKILL"));
    await ended;
    expect(await written()).toHaveLength(10);

    await inStoreOf(site, "update leases set expires = 0");
    expect(await run("entries", lines)).toMatchObject({ status: 0, added: 10, present: 10 });
    expect(await written()).toEqual(dates);
  });
});
