import { parse } from "csv-parse/sync";
import { strFromU8, unzipSync } from "fflate";
import { readXlsx } from "hucre";
import { describe, expect, test } from "vitest";
import { at, contract, entry, requestsOf, weekdaysFrom } from "../contracts/rows.ts";
import { ownSandbox, type Sandbox, sharedSandbox } from "../support/sandbox.ts";
import { beginSignIn, signIn, type Visitor } from "./visitor.ts";

const MARCH = { from: "2025-03-01", to: "2025-03-31" };
const PERIOD = new URLSearchParams(MARCH).toString();
const LONG_NAME = `Société ${"très ".repeat(40)}longue`;

/** Every text of contract N has "only-N-" in it, so a leak of any of them shows. */
const marked = (id: number, Contractor: string, ContractManager: string, cells: object = {}) =>
  contract(id, {
    ContractCode: `only-${id}-code`,
    Title: `only-${id}-title`,
    Vendor: `only-${id}-vendor`,
    FrameworkContract: `only-${id}-framework`,
    Contractor: at(Contractor),
    ContractManager: at(ContractManager),
    ...cells,
  });
const CROWD = Array.from({ length: 30 }, (_, index) => 10 + index);
const ALL = [1, 2, 3, 4, 5, ...CROWD];

const sandbox = sharedSandbox({
  mail: [],
  throttling: false,
  config: { limits: { callsPerMinute: 10_000 }, contracts: { groups: { finance: "Finance" } } },
  groups: { HR: [at("hr")], Finance: [at("finance")], "Contract Managers": [at("newcomer")] },
  contracts: [
    marked(1, "contractor", "manager"),
    marked(2, "contractor", "other", { HoursPerDay: null }),
    marked(3, "both", "other", { OnSiteTargetDays: 1 }),
    marked(4, "worker", "both"),
    marked(5, "worker", "manager", { Status: "Closed", StartDate: "2025-03-04" }),
    ...CROWD.map((id) => marked(id, `user${id}`, "other", { Country: "SE" })),
  ],
  entries: [
    ...ALL.flatMap((id) =>
      weekdaysFrom("2025-02-28", 3).map((date) => ({ ...entry(id, date), Note: `only-${id}-note` })),
    ),
    entry(1, "2025-03-31", "OffSiteHalf"),
    entry(1, "2025-04-01"),
  ],
  holidays: [{ Title: "A day off", HolidayDate: "2025-03-17", Country: "GB" }],
});

async function download(on: Sandbox, { cookie }: Visitor, file: string) {
  const response = await fetch(`${on.url}/console/api/exports/${file}`, { headers: { cookie } });
  return { response, bytes: Buffer.from(await response.arrayBuffer()) };
}

/** The rows of an export, or the refusal. */
async function exported(visitor: Visitor, file: string, on = sandbox): Promise<any> {
  const { response, bytes } = await download(on, visitor, file);
  if (!response.ok) return JSON.parse(bytes.toString());
  if (file.includes(".csv")) return parse(bytes, { bom: true, columns: true });
  const [header, ...rows] = (await readXlsx(bytes)).sheets[0]!.rows;
  return rows.map((row) => Object.fromEntries(header!.map((name, column) => [name, row[column] ?? null])));
}

const idsIn = (found: unknown) =>
  [...new Set([...JSON.stringify(found).matchAll(/only-(\d+)-/g)].map(([, id]) => Number(id)))].sort(
    (a, b) => a - b,
  );
const sum = (rows: any[], column: string) => rows.reduce((total, row) => total + Number(row[column]), 0);

describe.each([
  ["contractor", [1, 2], []],
  ["manager", [1, 5], [1, 5]],
  ["both", [3, 4], [4]],
  ["newcomer", [], []],
  ["operator", [], []],
  ["hr", ALL, ALL],
  ["finance", ALL, ALL],
  ["admin", ALL, ALL],
])("%s", (user, visible: number[], overseen: number[]) => {
  test.each(["csv", "xlsx"])(
    "exports their own contracts as %s, all of them and no other",
    async (format) => {
      const visitor = await signIn(sandbox, user);
      expect(idsIn(await exported(visitor, `portfolio.${format}?includeClosed=true`))).toEqual(overseen);
      expect(idsIn(await exported(visitor, `bookings.${format}?${PERIOD}`))).toEqual(visible);
      for (const groupBy of ["contract", "vendor", "framework"])
        expect(idsIn(await exported(visitor, `report.${format}?${PERIOD}&groupBy=${groupBy}`))).toEqual(
          visible,
        );
    },
  );

  test("finds no other contract in a total, or by asking for it", async () => {
    const visitor = await signIn(sandbox, user);
    const daysOf = (id: number) => ({ 1: 2.5, 5: 1 })[id] ?? 2;
    for (const groupBy of ["contractor", "manager", "country", "month"]) {
      const rows = await exported(visitor, `report.csv?${PERIOD}&groupBy=${groupBy}`);
      expect(sum(rows, "Days")).toBe(visible.reduce((total, id) => total + daysOf(id), 0));
      expect(sum(rows, "Contracts")).toBe(visible.length);
    }
    const hidden = ALL.find((id) => !visible.includes(id)) ?? 998;
    for (const file of ["portfolio.csv?", `report.csv?${PERIOD}&`, `bookings.csv?${PERIOD}&`]) {
      for (const filter of [(id) => `contractId=${id}`, (id) => `vendor=only-${id}-vendor`])
        expect(await exported(visitor, file + filter(hidden))).toEqual(
          await exported(visitor, file + filter(999)),
        );
    }
  });

  test("is given only their own contracts to draw, in a widget and in the console", async () => {
    const visitor = await signIn(sandbox, user);
    const { client } = await sandbox.connect("oversight", user);
    const drawn = async (name: string, input: object) =>
      idsIn((await client.callTool({ name, arguments: { ...input } }))._meta ?? {});
    for (const contractId of [1, 2, 3, 4, 5]) {
      const [ifVisible, ifOverseen] = [visible, overseen].map((ids) => ids.filter((id) => id === contractId));
      expect(await drawn("get_calendar", { contractId, ...MARCH })).toEqual(ifVisible);
      expect(idsIn((await visitor.send("GET", `/contracts/${contractId}/calendar`)).json)).toEqual(ifVisible);
      expect(await drawn("get_contract_health", { contractId })).toEqual(ifOverseen);
    }
    const first = await drawn("get_contract_health", {});
    expect(first).toHaveLength(Math.min(overseen.length, 1));
    expect(overseen).toEqual(expect.arrayContaining(first));
  });
});

test("a report has its figures as numbers, and its bookings add up to them", async () => {
  const visitor = await signIn(sandbox, "contractor");
  expect(await exported(visitor, `report.xlsx?${PERIOD}`)).toMatchObject([
    { "Contract id": 1, "On-site days": 2, "Off-site days": 0.5, Days: 2.5, Hours: 20 },
    { "Contract id": 2, Days: 2, Hours: "missing", "Days without hours": 2 },
  ]);
  expect(await exported(visitor, `bookings.xlsx?${PERIOD}&contractId=1`)).toMatchObject([
    { Date: new Date("2025-03-03"), Type: "OnSiteFull", Days: 1, Hours: 8, Note: "only-1-note" },
    { Date: new Date("2025-03-04"), Days: 1 },
    { Date: new Date("2025-03-31"), Type: "OffSiteHalf", Days: 0.5, Hours: 4, Note: null },
  ]);
  expect(await exported(visitor, `report.csv?${PERIOD}&groupBy=month`)).toMatchObject([
    { Month: "2025-03", Days: "4.5" },
  ]);
  expect(await exported(await signIn(sandbox, "hr"), `bookings.csv?${PERIOD}&contractId=5`)).toMatchObject([
    { Date: "2025-03-03", Counted: "No", Days: "0" },
    { Date: "2025-03-04", Counted: "Yes", Days: "1" },
  ]);
});

test.each([
  ["report_days", { ...MARCH, country: "GB", only: "off_site" }, [1]],
  ["report_days", { ...MARCH, contractor: at("worker"), includeClosed: false }, [4]],
  ["list_contracts", { status: "Closed" }, [5]],
  ["list_contracts", { usedPercentOver: 10, sort: "most_used" }, [3]],
  ["get_contract_health", { status: "Red", contractor: at("worker"), includeClosed: true }, [4]],
  ["get_contract_health", { status: "Red", contractId: 2 }, [2]],
])(
  "%s %j links to an export of the same contracts, and a sign-in returns to it",
  async (tool, input, ids) => {
    const { exportUrl, ...answer } = await (await sandbox.connect("oversight", "hr")).call(tool, input);
    expect(idsIn(answer)).toEqual(ids);
    const { origin, pathname, search } = new URL(exportUrl);
    expect(origin).toBe(sandbox.url);
    const { finish } = await beginSignIn(
      sandbox,
      "hr",
      `?${new URLSearchParams({ page: pathname + search }).toString()}`,
    );
    expect((await finish()).headers.get("location")).toBe(pathname + search);
    const file = `${pathname.split("/").at(-1)}.csv${search}`;
    expect(idsIn(await exported(await signIn(sandbox, "hr"), file))).toEqual(ids);
  },
);

test("an export is read as the person, and audited without the names in its filters", async () => {
  const visitor = await signIn(sandbox, "manager");
  for (const table of ["portfolio", "report", "bookings"]) {
    const file = `${table}.csv?vendor=only-1-vendor${table === "portfolio" ? "" : `&${PERIOD}`}`;
    const requests = await requestsOf(sandbox, () => exported(visitor, file));
    expect(new Set(requests.map(({ user }) => user))).toEqual(new Set([at("manager")]));
    const record = (await sandbox.audit("--tool", `export_${table}`)).at(-1);
    expect(record).toMatchObject({ callerId: visitor.session.id, outcome: "ok" });
    expect(idsIn(record)).toEqual([]);
  }
});

test.each([
  ["report.csv?from=2025-02-30&to=2025-03-01", "from"],
  ["bookings.xlsx?from=2020-01-01&to=2025-01-01", "1096"],
  ["portfolio.csv?vendors=x", "vendors"],
  ["portfolio.pdf", "format"],
])("%s is refused, and no file is sent", async (file, cause) => {
  const { response, bytes } = await download(sandbox, await signIn(sandbox, "hr"), file);
  expect([response.status, response.headers.get("content-disposition")]).toEqual([400, null]);
  expect(JSON.parse(bytes.toString()).message).toContain(cause);
});

test("text stays text and whole, also where no health thresholds are set", async () => {
  const marks = [
    "=1+1",
    "+A1",
    "-2+3",
    "@SUM(A1)",
    "00123",
    "1E5",
    "3-4",
    "MAR1",
    "12:30 pm",
    "TRUE",
    "#REF!",
  ];
  const plain = ["3M Ltd", "C-1", "E-12", "Müller, Søn & 株式会社", 'The "Best" <b>', "_x0041_", LONG_NAME];
  const vendors = [...marks, ...plain, "a;=1+1"];
  const own = await ownSandbox({
    mail: [],
    config: { contracts: { health: null } },
    contracts: vendors.map((Vendor, index) => contract(index + 1, { Vendor, OnSiteTargetDays: 0 })),
    entries: [entry(1, "2025-03-03")],
  });
  const visitor = await signIn(own, "hr");
  const [csv, xlsx] = [
    await exported(visitor, "portfolio.csv", own),
    await exported(visitor, "portfolio.xlsx", own),
  ];
  expect(csv.map((row) => row.Vendor)).toEqual([...marks.map((text) => `'${text}`), ...plain, "a;'=1+1"]);
  expect(xlsx.map((row) => row.Vendor)).toEqual(vendors);
  expect([csv[0]["On-site remaining"], xlsx[0]["On-site remaining"]]).toEqual(["-1", -1]);

  const { bytes } = await download(own, visitor, "portfolio.csv");
  expect([...bytes.subarray(0, 3)]).toEqual([0xef, 0xbb, 0xbf]);
  const sheet = unzipSync((await download(own, visitor, "portfolio.xlsx")).bytes)[
    "xl/worksheets/sheet1.xml"
  ]!;
  expect(strFromU8(sheet)).not.toMatch(/<f[ >]|t="e"/);
});
