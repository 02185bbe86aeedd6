import { DAY_MS, type Day } from "./day.ts";
import { type Booking, type DayPlan, entriesOf, isDuplicateOf } from "./day-plan.ts";
import type { EntryItem, EntryType } from "./entries.ts";

/**
 * SharePoint can apply a write long after the call that sent it has given up, and so undo a later call. Each write
 * is therefore recorded until it is seen to have happened, and a later call for that day makes it harmless:
 *
 * - An update names the entry's version, so the later call gives the entry a new version.
 * - SharePoint may ignore the version when recycling, so the later call replaces the entry with a new one.
 * - An add cannot be stopped. It is marked as overruled, and its entry is removed when it appears.
 */

/** The longest that SharePoint is assumed to take to apply a write. */
const LATEST_ARRIVAL_MS = DAY_MS;

export type EntryWrite =
  | { readonly kind: "add"; readonly day: Day; readonly booking: Booking }
  /** Without a booking, it changes only the entry's version. */
  | {
      readonly kind: "update" | "recycle";
      readonly day: Day;
      readonly entry: EntryItem;
      readonly booking?: Booking;
    };

export interface UnconfirmedWrite {
  readonly kind: EntryWrite["kind"];
  /** In epoch milliseconds. */
  readonly sentAt: number;
  /** The contractor's id on the site. An entry that someone made by hand has another author or title. */
  readonly sentBy: number | undefined;
  readonly day: Day;
  readonly contractId: number | undefined;
  readonly type: EntryType | undefined;
  /** For an add, known once its entry has been seen. */
  readonly entryId?: number | undefined;
  readonly version?: string | undefined;
  /** The day's entries that are known to come from elsewhere. */
  readonly otherIds: readonly number[];
  /** Whether a later call has confirmed what the day should hold. */
  readonly isOverruled: boolean;
  /** The entry that the later call left on the day, unless it was a removal. */
  readonly keptId?: number | undefined;
}

/** A contractor's entries, and the writes that may still change them. */
export interface CalendarState {
  readonly entries: readonly EntryItem[];
  readonly unconfirmed: readonly UnconfirmedWrite[];
}

export function recordOf(
  write: EntryWrite,
  entries: readonly EntryItem[],
  sent: Pick<UnconfirmedWrite, "sentAt" | "sentBy">,
): UnconfirmedWrite {
  const { kind, day } = write;
  const { contractId, type } = write.kind === "add" ? write.booking : (write.booking ?? write.entry);
  const target = write.kind !== "add" && { entryId: write.entry.id, version: write.entry.version };
  const otherIds = entries.filter((entry) => entry.day === day).map(({ id }) => id);
  return { kind, ...sent, day, contractId, type, ...target, otherIds, isOverruled: false };
}

/** The entry that an add made, or that an update or removal is still waiting to change. */
function entryOf(write: UnconfirmedWrite, entries: readonly EntryItem[]): EntryItem | undefined {
  return entries.find((entry) => {
    if (entry.id !== (write.entryId ?? entry.id)) return false;
    if (write.kind !== "add") return write.kind === "recycle" || entry.version === write.version;
    return (
      entry.day === write.day &&
      entry.contractId === write.contractId &&
      entry.type === write.type &&
      entry.bookedBy === write.sentBy &&
      !write.otherIds.includes(entry.id) &&
      // If a person has deleted the confirmed entry, the one that stands in its place may be theirs.
      (write.keptId === undefined || entries.some(({ id }) => id === write.keptId)) &&
      (entry.createdAt ?? 0) < write.sentAt + LATEST_ARRIVAL_MS
    );
  });
}

/** Drops the writes that need no more watching, and finds the entries that overruled adds have made. */
export function checkWrites(
  { entries, unconfirmed }: CalendarState,
  now: number,
): { unconfirmed: UnconfirmedWrite[]; late: EntryItem[] } {
  const [wanted, late]: [EntryItem[], EntryItem[]] = [[], []];
  const watched: UnconfirmedWrite[] = [];
  // An entry that either of two adds could have made belongs to the one that is still wanted.
  for (const write of unconfirmed.toSorted((a, b) => Number(a.isOverruled) - Number(b.isOverruled))) {
    const isExpected = now < write.sentAt + LATEST_ARRIVAL_MS;
    const unclaimed = entries.filter((entry) => !wanted.includes(entry) && !late.includes(entry));
    const entry = entryOf(write, write.kind === "add" ? unclaimed : entries);
    if (write.kind !== "add") {
      if (entry && isExpected) watched.push(write);
    } else if (entry && write.isOverruled) {
      late.push(entry);
      watched.push({ ...write, entryId: entry.id });
    } else if (entry) wanted.push(entry);
    else if (isExpected && write.entryId === undefined) watched.push(write);
  }
  return { unconfirmed: watched.map((write) => excluding(write, wanted)), late };
}

function excluding(write: UnconfirmedWrite, entries: readonly EntryItem[]): UnconfirmedWrite {
  const onDay = entries.filter(({ day }) => day === write.day).map(({ id }) => id);
  return { ...write, otherIds: [...new Set([...write.otherIds, ...onDay])] };
}

/** Whether this plan decides what the write was meant to decide. */
export function overrules(plan: DayPlan, write: UnconfirmedWrite): boolean {
  if (plan.day !== write.day || plan.action === "skip") return false;
  if (plan.action === "remove") return removes(plan, write.contractId, write.entryId);
  if (write.kind === "add") return !plan.otherHalf?.accepts(write);
  return !plan.otherHalf?.entries.some(({ id }) => id === write.entryId);
}

function removes(
  { contractIds, entries }: Extract<DayPlan, { action: "remove" }>,
  contractId: number | undefined,
  entryId: number | undefined,
): boolean {
  return contractIds.some((id) => id === contractId) || entries.some(({ id }) => id === entryId);
}

export function mayBeRemoved({ id }: EntryItem, unconfirmed: readonly UnconfirmedWrite[]): boolean {
  return unconfirmed.some(({ kind, entryId }) => kind === "recycle" && entryId === id);
}

/** The entries on which an earlier update could still undo this plan. */
function awaitingUpdate(plan: DayPlan, { entries, unconfirmed }: CalendarState): EntryItem[] {
  const updates = unconfirmed.filter((write) => write.kind === "update" && overrules(plan, write));
  return [...new Set(updates.flatMap((write) => entryOf(write, entries) ?? []))];
}

function noteAfter(plan: Extract<DayPlan, { booking: Booking }>): string {
  return plan.booking.note ?? (plan.action === "book" ? "" : plan.entry.note);
}

export function writesFor(plan: DayPlan, state: CalendarState): EntryWrite[] {
  const { day } = plan;
  const writes: EntryWrite[] = [];
  if (plan.action === "skip") return writes;
  if (plan.action === "remove") {
    for (const entry of plan.entries) writes.push({ kind: "recycle", day, entry });
  } else if (plan.action === "book" || mayBeRemoved(plan.entry, state.unconfirmed)) {
    writes.push({ kind: "add", day, booking: { ...plan.booking, note: noteAfter(plan) || undefined } });
  } else if (plan.action === "change") {
    writes.push({ kind: "update", day, entry: plan.entry, booking: plan.booking });
  }
  for (const entry of awaitingUpdate(plan, state)) {
    if (!writes.some((write) => write.kind !== "add" && write.entry === entry))
      writes.push({ kind: "update", day, entry });
  }
  return writes;
}

/** Of several entries that hold a booking, the oldest stays. Calls that race each other so keep the same one. */
function entryKept(plan: DayPlan, { entries, unconfirmed }: CalendarState): EntryItem | undefined {
  if (!("booking" in plan)) return undefined;
  const booked = { ...plan.booking, note: noteAfter(plan) };
  return entries
    .filter((entry) => isDuplicateOf(entry, booked) && !mayBeRemoved(entry, unconfirmed))
    .toSorted((a, b) => a.id - b.id)[0];
}

/** Whether the day is as planned, and no earlier update or removal can change that. */
export function isDone(plan: DayPlan, state: CalendarState): boolean {
  if (awaitingUpdate(plan, state).length > 0) return false;
  if (plan.action !== "remove") return plan.action === "skip" || entryKept(plan, state) !== undefined;
  const isLate = (id: number): boolean =>
    state.unconfirmed.some(({ kind, entryId }) => kind === "add" && entryId === id);
  return state.entries.every(
    ({ id, day, contractId }) => day !== plan.day || !removes(plan, contractId, id) || isLate(id),
  );
}

/** Once these plans are done: the writes to go on watching, and the entries that should not be there. */
export function afterPlans(
  done: readonly DayPlan[],
  state: CalendarState,
  now: number,
): { unconfirmed: UnconfirmedWrite[]; surplus: EntryItem[] } {
  const kept = done.flatMap((plan) => entryKept(plan, state) ?? []);
  const replaced = done.flatMap(entriesOf);
  const marked = state.unconfirmed.map((write) => {
    const overruling = done.find((plan) => overrules(plan, write));
    if (!overruling) return write;
    return {
      ...excluding(write, kept),
      isOverruled: true,
      keptId: entryKept(overruling, state)?.id,
    };
  });
  const { unconfirmed, late } = checkWrites({ ...state, unconfirmed: marked }, now);
  const isSurplus = (entry: EntryItem): boolean =>
    late.includes(entry) ||
    replaced.some(({ id }) => id === entry.id) ||
    kept.some((other) => isDuplicateOf(entry, other));
  return { unconfirmed, surplus: state.entries.filter((entry) => !kept.includes(entry) && isSurplus(entry)) };
}
