import { boundsOf } from "../../domain/contracts/contract.ts";
import {
  formatDay,
  formatDayIfAny,
  includes,
  type Period,
  STORABLE,
  type Weekday,
} from "../../domain/contracts/day.ts";
import { type BookedContract, balanceOf, type EntryType, entriesIn } from "../../domain/contracts/entries.ts";
import { type Holiday, holidaysIn, workCalendars } from "../../domain/contracts/holidays.ts";
import type { ContractPorts } from "./ports.ts";
import { type ContractName, contractName, excerpt, nameOf } from "./rows.ts";

/** What the month grid draws, in the console and in the widget. */
export interface CalendarView extends ContractName {
  readonly contractor: string | null;
  readonly start: string | null;
  readonly end: string | null;
  readonly balance: ReturnType<typeof balanceOf>;
  readonly today: string;
  /** The dates that `entries` and `holidays` cover. */
  readonly from: string;
  readonly to: string;
  readonly weekend: readonly Weekday[];
  readonly entries: readonly CalendarEntry[];
  readonly holidays: readonly { readonly date: string; readonly name: string }[];
}

export interface CalendarEntry {
  readonly date: string | null;
  readonly type: EntryType | null;
  readonly isCounted: boolean;
}

export function calendarView(
  booked: BookedContract,
  holidays: readonly Holiday[],
  { today, weekends }: ContractPorts,
  period: Period = STORABLE,
): CalendarView {
  const { contract } = booked;
  const calendar = workCalendars(holidays, weekends)(contract.country);
  return {
    ...contractName(contract),
    contractor: nameOf(contract.contractor),
    start: formatDayIfAny(contract.start),
    end: formatDayIfAny(contract.end),
    balance: balanceOf(booked),
    today: formatDay(today),
    from: formatDay(period.from),
    to: formatDay(period.to),
    weekend: calendar.weekend,
    entries: entriesIn(period, booked.entries).map(({ day, type }) => ({
      date: formatDayIfAny(day),
      type: type ?? null,
      isCounted: type !== undefined && includes(boundsOf(contract), day),
    })),
    holidays: holidaysIn(period, calendar).map(({ day, name }) => ({
      date: formatDay(day),
      name: excerpt(name),
    })),
  };
}
