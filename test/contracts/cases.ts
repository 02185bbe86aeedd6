import { CONTRACT_STATUSES, contractFrom, REQUIRED_FIELDS } from "../../domain/contracts/contract.ts";
import { parseDay } from "../../domain/contracts/day.ts";
import { ENTRY_TYPES } from "../../domain/contracts/entries.ts";
import { workCalendars } from "../../domain/contracts/holidays.ts";
import { choiceAmong, folded } from "../../domain/contracts/typed-text.ts";
import { contractsSection } from "../../endpoints/contract-reads/settings.ts";

/** Inputs for the pure rules. */

export const defaults = contractsSection.parse({ siteUrl: "https://contoso.example", timeZone: "UTC" });

export const day = (date: string) => parseDay(date)!;

const person = (id: number) => ({ id, name: `Person ${id}`, email: undefined });

/** Twenty weeks from a Monday to a Friday: 100 working days, and 100 days to use. */
const CELLS = {
  code: "C-1",
  frameworkContract: "F-1",
  vendor: "Fabrikam",
  startDate: "2025-01-06",
  latestExecutionDate: "2025-05-23",
  onSiteTargetDays: "80",
  offSiteTargetDays: "20",
  hoursPerDay: "8",
  country: "GB",
  status: "Active",
};

export function contractWith(cells: object = {}, people: object = {}) {
  const all: Record<string, string> = { ...CELLS, ...cells };
  return contractFrom(
    {
      id: 1,
      version: undefined,
      contractor: person(1),
      manager: person(2),
      saved: undefined,
      ...people,
      cell: (field) => all[field] ?? "",
    },
    {
      placeholders: new Set(defaults.placeholders.map(folded)),
      dayOf: parseDay,
      statusOf: choiceAmong(CONTRACT_STATUSES),
      fields: REQUIRED_FIELDS,
    },
  );
}

export const booked = (date: string, type = "OnSiteFull", contractId = 1) => ({
  contractId,
  day: parseDay(date),
  type: choiceAmong(ENTRY_TYPES)(type),
});

export const calendarsWith = (holidays: Record<string, string> = {}) =>
  workCalendars(
    Object.entries(holidays).map(([date, country]) => ({ day: day(date), name: "Holiday", country })),
    {},
  );
