import { refused } from "../tool-error.ts";
import { type Contract, isClosedOn } from "./contract.ts";
import type { Day } from "./day.ts";
import { isDuplicateOf, type Skip } from "./day-plan.ts";
import { type EntryItem, isDoubleBooking } from "./entries.ts";

/** One contractor's contracts, whatever their status, and the entries on them. */
export interface OwnCalendar {
  readonly contracts: readonly Contract[];
  readonly entriesOn: (day: Day) => readonly EntryItem[];
  /** Whether an earlier removal of this entry may still be applied. */
  readonly mayBeRemoved: (entry: EntryItem) => boolean;
}

/** An entry, and the copies of it that a booking removes. */
export interface HeldEntry extends EntryItem {
  readonly all: readonly [EntryItem, ...EntryItem[]];
}

/** What a date holds, copies aside. Nothing if that is a double booking, which only a removal can settle. */
export function heldOn(day: Day, { entriesOn, mayBeRemoved }: OwnCalendar): HeldEntry[] | undefined {
  const held: (EntryItem & { all: [EntryItem, ...EntryItem[]] })[] = [];
  const keptFirst = entriesOn(day).toSorted(
    (a, b) => Number(mayBeRemoved(a)) - Number(mayBeRemoved(b)) || a.id - b.id,
  );
  for (const entry of keptFirst) {
    const isReplaced = mayBeRemoved(entry) && isDoubleBooking([...held, entry]);
    const original = held.find((other) => isDuplicateOf(entry, other)) ?? (isReplaced ? held[0] : undefined);
    if (original) original.all.push(entry);
    else held.push({ ...entry, all: [entry] });
  }
  return isDoubleBooking(held) ? undefined : held;
}

export function holderOf(entry: EntryItem, { contracts }: OwnCalendar): Contract | undefined {
  return contracts.find(({ id }) => id === entry.contractId);
}

/** Why one of these entries may be neither changed nor removed, if that is so. */
export function lockOn(day: Day, entries: readonly EntryItem[], own: OwnCalendar): Skip | undefined {
  for (const entry of entries) {
    const contract = holderOf(entry, own);
    if (contract?.status !== "Active")
      return { action: "skip", day, reason: "booked_on_inactive_contract", entry };
    if (isClosedOn(contract, entry.day)) return { action: "skip", day, reason: "period_closed", contract };
  }
  return undefined;
}

/** The contract that was named, or else every Active one. */
export function activeContracts(named: Contract | undefined, own: readonly Contract[]): Contract[] {
  const active = (named ? [named] : own).filter(({ status }) => status === "Active");
  if (active.length > 0) return active;
  if (named) {
    throw refused(
      "contract_not_active",
      `Contract ${named.id} is ${named.status ?? "without a valid status"}, and only an Active contract's days can change. Ask its manager.`,
    );
  }
  throw refused(
    "no_active_contract",
    "You are not the contractor on any Active contract, so no day can be booked or removed. Ask your contract manager.",
  );
}
