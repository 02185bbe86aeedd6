import { z } from "zod";
import { planBooking, undatedWarnings } from "../../domain/contracts/booking.ts";
import { BOOKING_TYPES } from "../../domain/contracts/booking-request.ts";
import { parseDay, wholeYears } from "../../domain/contracts/day.ts";
import { bookingsOf, contractsHolding } from "../../domain/contracts/day-plan.ts";
import { ENTRY_TYPES } from "../../domain/contracts/entries.ts";
import {
  strayHolidayWarnings,
  uncheckedHolidaysWarning,
  type WorkCalendars,
  workCalendars,
} from "../../domain/contracts/holidays.ts";
import { contractId, date, oneOf, parsedText, words } from "../contract-reads/fields.ts";
import type { ContractPorts } from "../contract-reads/ports.ts";
import { writeTool } from "../tool.ts";
import { applyChanges } from "./apply.ts";
import {
  approvalFor,
  type CalendarPlan,
  calendarLease,
  calendarReport,
  dateFields,
  MAX_DAYS_CHANGED,
  ownContract,
  ownContracts,
  parseWeekday,
  planDays,
  previewChanges,
  selectionOf,
} from "./calendar-change.ts";
import { approvalTerms, datesWarning } from "./report.ts";

const weekdayOrDate = parsedText(
  (text) => parseWeekday(text) ?? (parseDay(text) === undefined ? undefined : text),
  "Mon to Sun, or yyyy-MM-dd",
);
const daysOfType = z.array(weekdayOrDate).optional();

export const bookDays = writeTool({
  name: "book_days",
  title: "Book days",
  microsoft: { permissions: ["SharePoint Sites.Selected"], siteRole: "write" },
  description: `Books, copies or moves the user's own days on an Active contract, from one date to another, both included, ${MAX_DAYS_CHANGED} days at most. Skips weekends, holidays, signed-off days and days outside the contract. A repeat changes nothing. Pass type and contractId only when the user chose them: they replace what a day holds. For mixed types, list days under onSiteFull and the like; a day may be in both Half lists, and other days take type or stay as they are.`,
  input: {
    ...dateFields,
    type: oneOf(BOOKING_TYPES)
      .optional()
      .describe(
        "Half and Full keep a day's place. Without it a new day is full, and on site unless that target is 0.",
      ),
    contractId: contractId.optional(),
    note: words.describe("255 characters at most."),
    onSiteFull: daysOfType,
    onSiteHalf: daysOfType,
    offSiteFull: daysOfType,
    offSiteHalf: daysOfType,
    copyWeekOf: date.optional().describe("Any date of the week to copy."),
    moveFrom: date.optional().describe("The first date to move. from and to are the new dates."),
    alongside: z.boolean().optional().describe("Adds a half day to a booked half, or if false replaces it."),
    workedDayOff: z
      .boolean()
      .optional()
      .describe("The user says they worked this weekend or holiday. Needs note."),
  },
  output: calendarReport,
  audited: [
    "from",
    "to",
    "weekdays",
    "except",
    "type",
    "contractId",
    "onSiteFull",
    "onSiteHalf",
    "offSiteFull",
    "offSiteHalf",
    "copyWeekOf",
    "moveFrom",
    "alongside",
    "workedDayOff",
  ],
  destructive: true,
  confirmation: "Book these days on your contract?",
  leases: calendarLease,

  async plan(input, ports: ContractPorts): Promise<CalendarPlan> {
    const { type, contractId, note, alongside, workedDayOff } = input;
    const dates = selectionOf(input);
    const [contracts, holidays] = await Promise.all([
      ownContracts(ports),
      ports.holidays(wholeYears(dates.period)),
      ports.confirmTimeZone(dates.period),
    ]);
    const contract = await ownContract(contracts, contractId, ports);
    const lists = {
      OnSiteFull: input.onSiteFull,
      OnSiteHalf: input.onSiteHalf,
      OffSiteFull: input.offSiteFull,
      OffSiteHalf: input.offSiteHalf,
    };
    const request = {
      ...dates,
      type,
      typed: ENTRY_TYPES.flatMap((type) =>
        (lists[type] ?? [])
          .flatMap((text) => parseWeekday(text) ?? parseDay(text) ?? [])
          .map((on) => ({ type, on })),
      ),
      copyWeekOf: parseDay(input.copyWeekOf ?? ""),
      moveFrom: parseDay(input.moveFrom ?? ""),
      alongside,
      workedDayOff,
      contract,
      note: note || undefined,
    };
    const calendars = workCalendars(holidays, ports.weekends);
    const plan = await planDays(contracts, ports, (own) => planBooking(request, own, calendars));

    const taken = new Set(bookingsOf(plan.days).map(({ day }) => day));
    const merged = plan.days.filter((day) => input.moveFrom && day.action === "keep");
    const warnings = [
      ...plan.warnings,
      ...(contract ? [] : undatedWarnings(contracts)),
      ...strayHolidayWarnings(holidays, (day) => taken.has(day)),
      ...daysOffWarnings(plan, calendars),
      ...datesWarning(merged, "The new date already held this booking, so the move only clears the old date"),
    ];
    return { ...plan, warnings };
  },
  preview: previewChanges,
  approval: approvalFor,
  approvalTerms,
  apply: applyChanges,
});

function daysOffWarnings({ days, contracts }: CalendarPlan, calendars: WorkCalendars): string[] {
  const bookings = bookingsOf(days);
  const warnings = contractsHolding(bookings, contracts).flatMap(({ id, country }) => {
    const own = bookings.filter(({ contractId }) => contractId === id);
    const off = own.filter(({ day }) => !calendars(country).isWorkingDay(day));
    return [
      ...datesWarning(off, "Work on a day off is a finding in the manager's reconciliation"),
      uncheckedHolidaysWarning(
        country,
        own.map(({ day }) => day),
        calendars,
      ) ?? [],
    ].flat();
  });
  return [...new Set(warnings)];
}
