import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parseCountry } from "../../domain/contracts/countries.ts";
import { contractsSection } from "../../endpoints/contract-reads/settings.ts";
import { schemaOf, setup } from "../setup/site.ts";
import { gatehouse } from "../support/cli.ts";
import { sharedSandbox } from "../support/sandbox.ts";
import { contract, entriesOn, entry, on } from "./rows.ts";

test.each([
  ["Sweden", "SE"],
  [" sverige ", "SE"],
  ["Deutschland", "DE"],
  ["United Kingdom", "GB"],
  ["The Netherlands", "NL"],
  ["Belgie", "BE"],
  ["Cote d'Ivoire", "CI"],
  ["Bosnia and Herzegovina", "BA"],
  ["U.S.A.", "US"],
  ["Serbia", "RS"],
  ["Congo", undefined],
  ["Korea", undefined],
  ["Scotland", undefined],
  ["European Union", undefined],
  ["?", undefined],
])("the country %j is %s", (name, code) => {
  expect(parseCountry(name)).toBe(code);
});

test.each([[{ Active: "Open", Draft: ["New", "open"] }], [{ Active: "Closed" }], [{ Running: "Open" }]])(
  "the statuses %j are refused",
  (statuses) => {
    const { error } = contractsSection.safeParse({ siteUrl: "https://a.example", timeZone: "UTC", statuses });
    expect(error?.issues).toMatchObject([{ path: ["statuses"] }]);
  },
);

describe("lists with their own words and fewer columns", () => {
  const bare = {
    FrameworkContract: undefined,
    Vendor: undefined,
    HoursPerDay: undefined,
    Country: "Sverige",
  };
  const site = sharedSandbox({
    contracts: [contract(1, { ...bare, Status: "pågående" }), contract(2, { ...bare, Status: "Avbrutet" })],
    entries: [entry(1, "2025-03-03", "Kontor"), entry(1, "2025-03-04", "OnSiteFull")],
    holidays: [{ Title: "Långfredagen", HolidayDate: "2025-04-18", Country: "Sweden" }],
    columns: {
      contracts: { omit: ["FrameworkContract", "Vendor", "HoursPerDay"] },
      entries: { omit: ["Note"] },
    },
    config: {
      contracts: {
        statuses: { Active: "Pågående", Closed: ["Avslutat", "Avbrutet"] },
        entryTypes: { OnSiteFull: "Kontor", OffSiteFull: "Hem & distans" },
      },
    },
  });

  test("are read and filtered, and an absent column counts against no contract", async () => {
    const agent = await site.connect("oversight", "manager");
    expect((await agent.call("list_contracts")).contracts).toMatchObject([
      { id: 1, status: "Active", onSite: { used: 2 } },
    ]);
    const { summary, fields } = await agent.call("audit_contract_data");
    expect(summary).toMatchObject({ complete: 1, scorePercent: 100 });
    expect(fields).toHaveLength(9);
  });

  test("are booked in those words, and a note that has nowhere to go is refused", async () => {
    const agent = await site.connect("calendar", "contractor");
    const booked = await agent.call("book_days", {
      from: "2025-04-17",
      to: "2025-04-18",
      type: "OffSiteFull",
    });
    expect(booked).toMatchObject({ outcome: "ok", summary: { booked: 1, skipped: 1 } });
    expect(await agent.call("book_days", { ...on("2025-04-22"), note: "Review" })).toMatchObject({
      code: "column_missing",
    });
    expect(await entriesOn(site, "2025-04-17", "2025-04-22")).toMatchObject([
      entry(1, "2025-04-17", "Hem & distans"),
    ]);
  });

  test("are imported in those words", async () => {
    const file = join(site.data, "days.csv");
    await writeFile(
      file,
      "ContractCode,EntryDate,EntryType\nC-1,2025-05-05,OnSiteFull\nC-1,2025-05-06,kontor",
    );
    expect(await site.cli("import", "entries", file)).toMatchObject({ status: 0 });
    expect(await entriesOn(site, "2025-05-05", "2025-05-06")).toMatchObject([
      { EntryType: "Kontor" },
      { EntryType: "Kontor" },
    ]);
  });

  test("pass the doctor, and setup offers those words in a list that it creates", async () => {
    const { checks } = JSON.parse((await site.cli("doctor", "--json")).stdout);
    expect(checks.find(({ name }) => name === "lists and indexes").notes).toEqual([]);
    const config = join(site.data, "other.yaml");
    await writeFile(
      config,
      (await readFile(site.config, "utf8")).replace(/^contracts:\n/m, "$&  lists: { entries: Dagar }\n"),
    );
    expect(await gatehouse(["setup", "--config", config])).toMatchObject({ status: 0 });
    expect((await schemaOf(site)).Dagar.EntryType.choices).toEqual([
      "Kontor",
      "OnSiteHalf",
      "Hem & distans",
      "OffSiteHalf",
    ]);
  });

  test("get holidays for the years that contracts span", async () => {
    const { steps } = await setup(site, "--holidays", "Sweden", "--dry-run");
    expect(steps.map(({ action }) => action)).toContain("Add the SE holiday 2025-12-25, Christmas Day");
  });
});
