import type { Contract, Person } from "../../domain/contracts/contract.ts";
import { formatDay, formatDayIfAny } from "../../domain/contracts/day.ts";
import { type BookedContract, balanceOf, entriesNotCounted } from "../../domain/contracts/entries.ts";
import type { Holiday } from "../../domain/contracts/holidays.ts";
import { lastBookedDay, subtotalsOf, usedPercentOf } from "../../domain/contracts/usage.ts";
import { jsonBytes, type Page, pageOf } from "../paging.ts";

/** How contracts and holidays appear in answers. */

const NAME_BYTES = 120;
/** The space for all lists in one answer. The rest of its 10 kB is for totals. */
export const LIST_BYTES = 9_000;

/** Shortens a cell's text, which can be of any length. An ellipsis shows where it was cut. */
export function excerpt(text: string, maxBytes = NAME_BYTES): string {
  if (jsonBytes(text) <= maxBytes) return text;
  return `${firstThatFit(Array.from(text.slice(0, maxBytes)), maxBytes, 2).join("")}…`;
}

/** The leading items that fit. `overheadBytes` of each item's JSON, such as its quotes, are not counted. */
export function firstThatFit<Item>(items: readonly Item[], maxBytes: number, overheadBytes = 0): Item[] {
  let bytes = 0;
  const end = items.findIndex((item) => {
    bytes += jsonBytes(item) - overheadBytes;
    return bytes > maxBytes;
  });
  return items.slice(0, end < 0 ? undefined : end);
}

/** How many of a list were left out, for a field that is absent when none were. */
export function omitted(all: readonly unknown[], shown: readonly unknown[]): number | undefined {
  return all.length - shown.length || undefined;
}

export function shown(text: string | undefined): string | null {
  return text === undefined ? null : excerpt(text);
}

export function nameOf(person: Person | undefined): string | null {
  return shown(person?.name);
}

export interface ContractName {
  readonly id: number;
  readonly contractCode: string | null;
  readonly title?: string | undefined;
}

export function contractName({ id, code, title }: Contract): ContractName {
  return { id, contractCode: shown(code), title: title && title !== code ? excerpt(title) : undefined };
}

export type ContractTotals = ContractName & ReturnType<typeof balanceOf>;

export function contractTotals(booked: BookedContract): ContractTotals {
  return { ...contractName(booked.contract), ...balanceOf(booked) };
}

export function contractRow(booked: BookedContract): ContractTotals & Record<string, unknown> {
  const { contract } = booked;
  const { onSite, offSite, ...name } = contractTotals(booked);
  return {
    ...name,
    status: contract.status ?? null,
    vendor: shown(contract.vendor),
    contractor: nameOf(contract.contractor),
    manager: nameOf(contract.manager),
    startDate: formatDayIfAny(contract.start),
    latestExecutionDate: formatDayIfAny(contract.end),
    country: contract.country ?? null,
    onSite,
    offSite,
    ...usageOf(booked),
    signedOffThrough: formatDayIfAny(contract.saved?.through) ?? undefined,
    entriesNotCounted: entriesNotCounted(booked) || undefined,
  };
}

export interface Usage {
  /** On-site and off-site together, like `usedPercent`. */
  readonly remaining: number | null;
  readonly usedPercent: number | null;
  readonly overBy: number | undefined;
  readonly lastBooked: string | null;
}

export function usageOf(booked: BookedContract): Usage {
  const { days, overBy } = subtotalsOf([booked]);
  return {
    remaining: days.remaining,
    usedPercent: usedPercentOf(days),
    overBy: overBy || undefined,
    lastBooked: formatDayIfAny(lastBookedDay(booked)),
  };
}

export function holidayPage(
  holidays: readonly Holiday[],
  cursor: string | undefined,
): Page<{ date: string; name: string }> {
  return pageOf(holidays, {
    cursor,
    keyOf: ({ day }) => formatDay(day),
    rowOf: ({ day, name }) => ({ date: formatDay(day), name: excerpt(name) }),
  });
}
