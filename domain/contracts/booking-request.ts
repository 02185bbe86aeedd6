import { refused, type ToolError } from "../tool-error.ts";
import { boundsOf, type Contract } from "./contract.ts";
import { type Day, daysOf, formatDay, includes, type Period, type Weekday, weekdayOf } from "./day.ts";
import type { Skip } from "./day-plan.ts";
import { ENTRY_TYPES, type EntryType, isDoubleBooking } from "./entries.ts";
import type { WorkCalendar } from "./holidays.ts";
import { heldOn, holderOf, lockOn, type OwnCalendar } from "./own-calendar.ts";

/** Works out what a request wants on each date. Whether the date can take it is decided in booking.ts. */

/** `Half` and `Full` change how much of a day is booked, and keep its place. */
export const BOOKING_TYPES = [...ENTRY_TYPES, "Half", "Full"] as const;

export interface DateSelection {
  readonly period: Period;
  readonly weekdays?: readonly Weekday[] | undefined;
  readonly except?: readonly Day[] | undefined;
}

export interface BookingRequest extends DateSelection {
  readonly type?: (typeof BOOKING_TYPES)[number] | undefined;
  /** The weekdays and dates that have a type of their own. */
  readonly typed?: readonly { readonly type: EntryType; readonly on: Weekday | Day }[];
  readonly copyWeekOf?: Day | undefined;
  /** The date that moves to the period's first. The dates after it follow. */
  readonly moveFrom?: Day | undefined;
  readonly alongside?: boolean | undefined;
  readonly workedDayOff?: boolean | undefined;
  readonly contract?: Contract | undefined;
  readonly note?: string | undefined;
}

/** An entry that a date is to hold. What is absent was not stated. */
export type Wanted = Pick<BookingRequest, "type" | "contract" | "note">;

export function invalid(problem: string): ToolError {
  return refused("invalid_input", `${problem} Correct the arguments and call again.`);
}

export function selectedDays({ period, weekdays, except = [] }: DateSelection): Day[] {
  requireWithin(period, except);
  const days = daysOf(period).filter(
    (day) => !except.includes(day) && (weekdays?.includes(weekdayOf(day)) ?? true),
  );
  if (days.length === 0) throw invalid("weekdays and except leave no date between from and to.");
  return days;
}

/** Such a date is a slip, such as the wrong month, and the one that was meant would be booked wrongly. */
function requireWithin(period: Period, days: readonly Day[]): void {
  const stray = days.find((day) => !includes(period, day));
  if (stray !== undefined) throw invalid(`${formatDay(stray)} is not between from and to.`);
}

/** With types for some days and none for the rest, the rest are booked only if `weekdays` names them. */
export function daysToBook(request: BookingRequest): Day[] {
  const { period, type, typed = [], weekdays, except, copyWeekOf, moveFrom } = request;
  if ([typed[0], copyWeekOf, moveFrom].filter((given) => given !== undefined).length > 1) {
    throw invalid("Use only one of copyWeekOf, moveFrom and the lists of days by type.");
  }
  if (moveFrom !== undefined && Math.abs(moveFrom - period.from) <= period.to - period.from) {
    throw invalid("The dates to move overlap those from from to to. Move only the days that change.");
  }
  if (typed.length === 0) return selectedDays(request);

  requireWithin(
    period,
    typed.flatMap(({ on }) => (typeof on === "number" ? on : [])),
  );
  const others = type || weekdays ? selectedDays(request) : [];
  const days = selectedDays({ period, except }).filter(
    (day) => others.includes(day) || typesOn(day, request).length > 0,
  );
  if (days.length === 0) throw invalid("None of the days named is between from and to.");
  return days;
}

/** A type for a date comes before one for its weekday. */
function typesOn(day: Day, { typed = [] }: BookingRequest): EntryType[] {
  const byDate = typed.filter(({ on }) => on === day);
  const named = byDate.length > 0 ? byDate : typed.filter(({ on }) => on === weekdayOf(day));
  return [...new Set(named.map(({ type }) => type))];
}

/** The date whose entries are moved or copied to this one. A week starts after the weekend. */
export function sourceOf(day: Day, request: BookingRequest, { isWeekend }: WorkCalendar): Day | undefined {
  const { period, moveFrom, copyWeekOf } = request;
  if (moveFrom !== undefined) return moveFrom + day - period.from;
  if (copyWeekOf === undefined) return undefined;
  const lastSeven = daysOf({ from: copyWeekOf - 6, to: copyWeekOf });
  const from =
    lastSeven.findLast((each) => isWeekend(each - 1) && !isWeekend(each)) ??
    lastSeven.find((each) => weekdayOf(each) === "Mon") ??
    copyWeekOf;
  return daysOf({ from, to: from + 6 }).find((each) => weekdayOf(each) === weekdayOf(day));
}

export function statedFor(day: Day, request: BookingRequest): Wanted[] {
  const { type, contract, note } = request;
  const types = typesOn(day, request);
  if (isDoubleBooking(types.map((type) => ({ type, contractId: undefined })))) {
    throw invalid(`${formatDay(day)} is given as ${types.join(" and ")}, which is more than a day.`);
  }
  return (types.length > 0 ? types : [type]).map((type) => ({ type, contract, note }));
}

/** A move keeps the note. A copy does not, since the note tells of another day's work. */
export function takenFrom(source: Day, day: Day, request: BookingRequest, own: OwnCalendar): Wanted[] | Skip {
  const isMove = request.moveFrom !== undefined;
  const held = heldOn(source, own)?.filter(
    ({ contractId }) => contractId === (request.contract?.id ?? contractId),
  );
  if (!held) return { action: "skip", day: isMove ? source : day, reason: "booked_twice" };
  if (held.length === 0)
    return { action: "skip", day, reason: isMove ? "nothing_to_move" : "nothing_to_copy" };
  const lock = isMove && lockOn(source, held, own);
  if (lock) return lock;
  if (request.type && held.length > 1)
    throw invalid(`${formatDay(source)} holds two halves, so type cannot apply to it.`);

  return held.map((entry) => {
    const type = resized(request.type, entry.type) ?? entry.type;
    if (!type)
      throw invalid(`The entry on ${formatDay(source)} has no known type, so type must give one in full.`);
    const holder = holderOf(entry, own);
    // A week can be copied on to the contract that follows its own.
    const hasEnded = holder?.status !== "Active" || !includes(boundsOf(holder), day);
    const isFree = !isMove && hasEnded && held.length === 1;
    return {
      type,
      contract: isFree ? request.contract : holder,
      note: request.note ?? ((isMove && entry.note) || undefined),
    };
  });
}

/** The type that is meant, given the one that `Half` or `Full` would change. */
export function resized(type: Wanted["type"], current: EntryType | undefined): EntryType | undefined {
  if (type !== "Half" && type !== "Full") return type;
  return current && `${current.startsWith("OnSite") ? "OnSite" : "OffSite"}${type}`;
}
