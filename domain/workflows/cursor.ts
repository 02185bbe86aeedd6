import { backoffMs, isDue } from "../runs/outcome.ts";

/** A delta that is filtered by date reports this many messages, and then leaves out the rest silently. */
const MOST_PER_DELTA = 5_000;
/** A new delta reaches back this far, since a message can show up some time after its date. */
const OVERLAP_MS = 5 * 60_000;

/** A message that is new or has changed. Only reading it tells which. */
export interface Change {
  readonly id: string;
  /** Empty when Graph left it out. */
  readonly receivedAt: string;
}

/** How far a mailbox's feed has come. */
export interface Cursor {
  /** The delta covers mail received from this time on. */
  readonly from: string;
  /** Absent until the delta is first read. */
  readonly link?: string | undefined;
  /** How many changes the delta has reported in its life. */
  readonly reported: number;
  /** Messages that could not be read. They are tried again, but the feed does not wait for them. */
  readonly setAside?: {
    readonly changes: readonly Change[];
    readonly tries: number;
    readonly retryAt: number;
  };
}

/** Starts afresh when no enabled workflow reaches back as far as the stored cursor does. */
export function cursorFrom(stored: Cursor | undefined, earliest: string): Cursor {
  if (stored !== undefined && stored.from >= earliest) return stored;
  return { from: earliest, reported: 0, setAside: stored?.setAside };
}

export function mayBeCutShort({ reported }: Cursor): boolean {
  return reported >= MOST_PER_DELTA;
}

/** The cursor after everything up to now has been listed by other means. */
export function renewed({ from, setAside }: Cursor, now: number): Cursor {
  const recent = new Date(now - OVERLAP_MS).toISOString();
  return { from: recent > from ? recent : from, reported: 0, setAside };
}

export function dueAgain({ setAside }: Cursor, now: number): readonly Change[] {
  return setAside && isDue(setAside.retryAt, now, backoffMs(setAside.tries, 1)) ? setAside.changes : [];
}

/** The cursor after a poll that tried to read some messages and failed on some of those. */
export function withSetAside(
  cursor: Cursor,
  { tried, failed }: { readonly tried: readonly Change[]; readonly failed: readonly Change[] },
  now: number,
  chance: number,
): Cursor {
  const triedIds = new Set(tried.map(({ id }) => id));
  const changes = [...(cursor.setAside?.changes.filter(({ id }) => !triedIds.has(id)) ?? []), ...failed];
  if (changes.length === 0) return { ...cursor, setAside: undefined };
  if (cursor.setAside && failed.length === 0) return { ...cursor, setAside: { ...cursor.setAside, changes } };
  const tries = (cursor.setAside?.tries ?? 0) + 1;
  return { ...cursor, setAside: { changes, tries, retryAt: now + backoffMs(tries, chance) } };
}
