import type { BookingRequest } from "./booking-request.ts";
import type { Contract } from "./contract.ts";
import type { Day } from "./day.ts";
import type { Booking, DayPlan, OtherHalf } from "./day-plan.ts";
import { canShareDate, type Entry, isDoubleBooking, worthOf } from "./entries.ts";
import { sumOf } from "./grouping.ts";
import { type HeldEntry, lockOn, type OwnCalendar } from "./own-calendar.ts";

/** Fits one or two bookings into what a date already holds. */

export interface Candidate {
  readonly booking: Booking;
  /** Those that it could be meant for. The booking names the first. */
  readonly contracts: readonly Contract[];
  /** Only what the user stated may replace an entry that differs in it. */
  readonly isContractStated: boolean;
  readonly isTypeStated: boolean;
}

export type Choice = "contractId" | "type" | "alongside";

/** A date on which the request could mean more than one thing. */
export interface Question {
  readonly action: "ask";
  readonly day: Day;
  readonly about: readonly Choice[];
  readonly contracts: readonly Contract[];
  readonly held: readonly HeldEntry[];
}

function isAlike(a: Omit<Entry, "day">, b: Omit<Entry, "day">): boolean {
  return a.contractId === b.contractId && a.type === b.type;
}

export function fillDay(
  day: Day,
  candidates: readonly Candidate[],
  held: readonly HeldEntry[],
  { request, own }: { readonly request: BookingRequest; readonly own: OwnCalendar },
): (DayPlan | Question)[] {
  const { alongside } = request;
  const isMove = request.moveFrom !== undefined;
  const bookings = candidates.map(({ booking }) => booking);
  const others = held.filter((entry) => !bookings.some((booking) => isAlike(booking, entry)));
  const isRepeat = held.length - others.length === bookings.length;
  const fits = !isDoubleBooking([...bookings, ...others]);
  const isHalf = sumOf(bookings, (booking) => worthOf(booking)) < 1;
  const meetsHalf = isHalf && others.some((entry) => worthOf(entry) === 0.5);

  function toReplace(): readonly HeldEntry[] {
    if (!meetsHalf) return others;
    // A repeated move finds its other half already moved.
    if (alongside !== false || (isRepeat && isMove)) return [];
    // Of two halves, one on another contract stays if the booking can do without its place.
    const onSameContract = others.filter(({ contractId }) => contractId === bookings[0]?.contractId);
    return isRepeat || onSameContract.length > 0 ? onSameContract : others;
  }
  const replaced = toReplace();
  const lock = lockOn(day, replaced, own);
  if (lock) return [lock];

  const losesNote = held.some((entry) =>
    bookings.some(
      (booking) => isAlike(booking, entry) && entry.note && (booking.note ?? entry.note) !== entry.note,
    ),
  );
  const needsWord = (meetsHalf && !isRepeat) || (isMove && (replaced.length > 0 || losesNote));
  const about = candidates.flatMap(({ booking, contracts, isContractStated, isTypeStated }): Choice[] => {
    const differsIn = (field: "contractId" | "type"): boolean =>
      !alongside && replaced.some((entry) => entry[field] !== booking[field]);
    return [
      ...(!isContractStated && (contracts.length > 1 || differsIn("contractId"))
        ? (["contractId"] as const)
        : []),
      ...(!isTypeStated && differsIn("type") ? (["type"] as const) : []),
      ...(needsWord && alongside === undefined ? (["alongside"] as const) : []),
    ];
  });
  if (about.length > 0) {
    const contracts = [...new Set(candidates.flatMap((candidate) => candidate.contracts))];
    return [{ action: "ask", day, about, contracts, held }];
  }
  if (alongside && (!fits || (isMove && losesNote)))
    return [{ action: "skip", day, reason: "day_full", entry: held[0] }];

  const staying = others.filter((entry) => !replaced.includes(entry));
  const decided = held.filter((entry) => !staying.includes(entry));
  function otherHalfOf(booking: Booking, entry: HeldEntry | undefined): OtherHalf {
    const [partner] = [...bookings.filter((other) => other !== booking), ...staying];
    const leavesRoom = alongside ?? isRepeat;
    return {
      entries: decided.filter((other) => other !== entry).flatMap(({ all }) => all),
      accepts: (other) => (partner ? isAlike(partner, other) : leavesRoom && canShareDate(booking, other)),
    };
  }
  return plansFor(day, bookings, decided, { isMove, otherHalfOf });
}

/** Removals come first, then changes, then new entries, so that the date never holds more than a day. */
function plansFor(
  day: Day,
  bookings: readonly Booking[],
  entries: readonly HeldEntry[],
  {
    isMove,
    otherHalfOf,
  }: { isMove: boolean; otherHalfOf: (booking: Booking, entry: HeldEntry | undefined) => OtherHalf },
): DayPlan[] {
  const spare = entries.filter((entry) => !bookings.some((booking) => isAlike(booking, entry)));
  const pairs = bookings.map((booking) => ({
    booking,
    held: entries.find((entry) => isAlike(booking, entry)) ?? spare.shift(),
  }));
  const removals = spare.map(
    ({ all }): DayPlan => ({ action: "remove", day, contractIds: [], entries: all }),
  );

  const changes = pairs.flatMap(({ booking: stated, held }): DayPlan[] => {
    if (!held) return [];
    const [entry, ...duplicates] = held.all;
    const dropsNote = isMove && !isAlike(stated, entry) && entry.note !== "";
    const booking = dropsNote ? { ...stated, note: stated.note ?? "" } : stated;
    const isSame = isAlike(booking, entry) && (booking.note ?? entry.note) === entry.note;
    const otherHalf = otherHalfOf(stated, held);
    return [
      { action: isSame ? "keep" : "change", day, booking, entry, duplicates, after: removals, otherHalf },
    ];
  });
  const additions = pairs.flatMap(({ booking, held }): DayPlan[] =>
    held ? [] : [{ action: "book", day, booking, after: changes, otherHalf: otherHalfOf(booking, held) }],
  );
  return [...removals, ...changes, ...additions];
}
