import { at, contract, entry, isWeekday, plusDays, weekdaysFrom } from "./rows.ts";

const TYPES = ["OnSiteFull", "OnSiteFull", "OnSiteHalf", "OffSiteFull", "OffSiteHalf"];
const HOLIDAYS = ["2025-04-18", "2025-04-21", "2025-05-05", "2025-05-26"];

/** Contracts of 100 entries each, the same for one seed. Each manager has 20, and some contractors have two. */
export function generatePortfolio(size: number, seed: number) {
  let state = seed;
  const below = (limit: number) => {
    state = (state * 48_271) % 2_147_483_647;
    return state % limit;
  };
  const contracts = Array.from({ length: size }, (_, index) =>
    contract(index + 1, {
      Contractor: at(`worker${index % Math.floor(size * 0.95)}`),
      ContractManager: at(`manager${Math.floor(index / 20)}`),
      Vendor: index % 50 === 0 ? null : `Vendor ${below(size / 2)}`,
      OnSiteTargetDays: 48 + below(20),
      OffSiteTargetDays: 30 + below(15),
    }),
  );
  const workingDays = weekdaysFrom("2025-01-06", 104).filter((date) => !HOLIDAYS.includes(date));
  const entries = workingDays.flatMap((date) =>
    contracts.map(({ Id }) =>
      entry(Id, below(700) === 0 ? plusDays(date, -below(30)) : date, TYPES[below(5)]),
    ),
  );
  const holidays = HOLIDAYS.map((HolidayDate) => ({ Title: "Bank holiday", HolidayDate, Country: "GB" }));
  return { contracts, entries, holidays };
}

/** The rules worked through on the tenant file's text, sharing nothing with the product. */
export function expectedRows({ contracts, entries }: ReturnType<typeof generatePortfolio>) {
  const contractorDay = (row: (typeof entries)[number]) =>
    `${contracts[row.ContractId! - 1]!.Contractor} ${row.EntryDate}`;
  const bookings = new Map<string, Set<(typeof entries)[number]>>();
  const rows = contracts.map((row) => ({ ...row, on: 0, off: 0, isFaulty: false }));
  for (const row of entries)
    bookings.set(contractorDay(row), new Set(bookings.get(contractorDay(row))).add(row));
  const isBookedTwice = (row: (typeof entries)[number]) => {
    const sameDay = [...bookings.get(contractorDay(row))!];
    const halves = sameDay.filter(({ EntryType }) => EntryType.endsWith("Half"));
    const different = new Set(halves.map(({ ContractId, EntryType }) => `${ContractId} ${EntryType}`));
    return sameDay.length > 2 || (sameDay.length === 2 && different.size < 2);
  };
  for (const row of entries) {
    const [own, date] = [rows[row.ContractId! - 1]!, row.EntryDate!];
    const isInside = own.StartDate <= date && date <= own.LatestExecutionDate;
    if (isInside)
      own[row.EntryType.startsWith("On") ? "on" : "off"] += row.EntryType.endsWith("Half") ? 0.5 : 1;
    own.isFaulty ||= !isInside || !isWeekday(date) || HOLIDAYS.includes(date) || isBookedTwice(row);
  }
  return rows.map((row) => {
    const isOver = row.on > row.OnSiteTargetDays || row.off > row.OffSiteTargetDays;
    return {
      id: row.Id,
      status: isOver ? "Over target" : row.isFaulty ? "Cannot reconcile" : "Compliant",
      onSite: { target: row.OnSiteTargetDays, used: row.on },
      offSite: { target: row.OffSiteTargetDays, used: row.off },
    };
  });
}

export function summaryOf(rows: { status: string }[]) {
  const count = (wanted: string) => rows.filter(({ status }) => status === wanted).length;
  return {
    total: rows.length,
    compliant: count("Compliant"),
    overTarget: count("Over target"),
    cannotReconcile: count("Cannot reconcile"),
  };
}
