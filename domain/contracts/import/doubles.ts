import { isDuplicateOf } from "../day-plan.ts";
import { type EntryItem, isDoubleBooking } from "../entries.ts";

/** A row of the file whose date the list has booked twice. */
export interface Doubled {
  readonly number: number;
  /** The contractor's entries on that date. */
  readonly listed: readonly EntryItem[];
  /** Those with the row's contract and type. */
  readonly matches: readonly EntryItem[];
}

export interface Origins {
  /** The ids of the entries that an import made, and that nobody has edited. */
  readonly imported: ReadonlySet<number>;
  /** The ids that the list had when this run began. */
  readonly earlier: ReadonlySet<number>;
}

/**
 * The imported entries that have to go: one that arrived on a date already full, and one from this run whose date a
 * person booked meanwhile. Of identical entries the oldest stays, as in a booking, so that the two never remove both.
 */
export function extraEntries({ listed, matches }: Doubled, { imported, earlier }: Origins): EntryItem[] {
  const givesWay = (entry: EntryItem): boolean =>
    imported.has(entry.id) &&
    !earlier.has(entry.id) &&
    !listed.some((other) => other.id > entry.id && isDuplicateOf(other, entry));
  const kept: EntryItem[] = [];
  const extra: EntryItem[] = [];
  for (const entry of listed.toSorted((a, b) => Number(givesWay(a)) - Number(givesWay(b)) || a.id - b.id)) {
    if (imported.has(entry.id) && isDoubleBooking([...kept, entry])) extra.push(entry);
    else if (!kept.some((other) => isDuplicateOf(other, entry))) kept.push(entry);
  }
  return extra.filter((entry) => matches.includes(entry));
}
