import { planBooking, undatedWarnings } from "../../domain/contracts/booking.ts";
import { requestedPeriod } from "../../domain/contracts/day.ts";
import { ENTRY_TYPES } from "../../domain/contracts/entries.ts";
import { strayHolidayWarnings, workCalendars } from "../../domain/contracts/holidays.ts";
import { contractId, date, oneOf, words } from "../contract-reads/fields.ts";
import type { ContractPorts } from "../contract-reads/ports.ts";
import { writeTool } from "../tool.ts";
import { applyChanges } from "./apply.ts";
import {
  approvalFor,
  type CalendarPlan,
  calendarLease,
  calendarReport,
  MAX_DAYS_CHANGED,
  ownContract,
  ownContracts,
  planDays,
  previewChanges,
} from "./calendar-change.ts";
import { approvalTerms } from "./report.ts";

export const bookDays = writeTool({
  name: "book_days",
  title: "Book days",
  microsoft: { permissions: ["SharePoint Sites.Selected"], siteRole: "write" },
  description: `Books the user's own days on an Active contract, from one date to another, both included, ${MAX_DAYS_CHANGED} days at most. Skips weekends, holidays and days outside the contract. Repeating a booking changes nothing. Pass type and contractId only when the user chose them: they replace what a day already holds.`,
  input: {
    from: date,
    to: date,
    type: oneOf(ENTRY_TYPES).optional().describe("A new day is OnSiteFull without it."),
    contractId: contractId.optional(),
    note: words.describe("255 characters at most."),
  },
  output: calendarReport,
  audited: ["from", "to", "type", "contractId"],
  destructive: true,
  confirmation: "Book these days on your contract?",
  leases: calendarLease,

  async plan({ type, contractId, note, ...dates }, ports: ContractPorts): Promise<CalendarPlan> {
    const period = requestedPeriod(dates, MAX_DAYS_CHANGED);
    const [contracts, holidays] = await Promise.all([
      ownContracts(ports),
      ports.holidays(period),
      ports.confirmTimeZone(period),
    ]);
    const contract = contractId === undefined ? undefined : await ownContract(contracts, contractId, ports);
    const request = { period, type, contract, note: note || undefined };
    const plan = await planDays(contracts, ports, (own) =>
      planBooking(request, own, workCalendars(holidays, ports.weekends)),
    );
    const taken = new Set(plan.days.flatMap(({ action, day }) => (action === "skip" ? [] : day)));
    const warnings = [
      ...(contract ? [] : undatedWarnings(contracts)),
      ...strayHolidayWarnings(holidays, (day) => taken.has(day)),
    ];
    return { ...plan, warnings };
  },
  preview: previewChanges,
  approval: approvalFor,
  approvalTerms,
  apply: applyChanges,
});
