import type { Contract } from "./contract.ts";
import type { Day } from "./day.ts";
import type { Entry, EntryItem, EntryType } from "./entries.ts";

export interface Booking {
  readonly contractId: number;
  readonly day: Day;
  readonly type: EntryType;
  /** If absent, an entry keeps its note. */
  readonly note: string | undefined;
}

export type SkipReason =
  | "weekend"
  | "outside_contract"
  | "holiday"
  | "booked_on_inactive_contract"
  | "booked_twice"
  | "day_full"
  | "period_closed"
  | "nothing_to_copy"
  | "nothing_to_move";

export interface Skip {
  readonly action: "skip";
  readonly day: Day;
  readonly reason: SkipReason;
  readonly entry?: EntryItem | undefined;
  /** The contract whose period is closed. */
  readonly contract?: Contract;
}

/** What a plan leaves alone on a date that it shares. */
export interface OtherHalf {
  /** The entries that another plan of the same call decides. */
  readonly entries: readonly EntryItem[];
  /** Whether a booking like this one may stand beside the plan's own. */
  readonly accepts: (booking: Omit<Entry, "day">) => boolean;
}

/** What is to happen on one date. A date with two halves can have two plans. */
export type DayPlan = {
  readonly day: Day;
  /** The plans that must have been read back first, so that a failure neither loses a day nor overfills one. */
  readonly after?: readonly DayPlan[];
  readonly otherHalf?: OtherHalf;
} & (
  | { readonly action: "book"; readonly booking: Booking }
  | {
      readonly action: "change" | "keep";
      readonly booking: Booking;
      readonly entry: EntryItem;
      /** The entry's copies, which are removed. */
      readonly duplicates: readonly EntryItem[];
    }
  | {
      readonly action: "remove";
      /** The contracts that are to hold nothing on this date. None, when one half of a date gives way. */
      readonly contractIds: readonly number[];
      readonly entries: readonly EntryItem[];
    }
  | Skip
);

export function isDuplicateOf(a: EntryItem, b: Entry & { readonly note: string }): boolean {
  return a.day === b.day && a.contractId === b.contractId && a.type === b.type && a.note === b.note;
}

/** The entries that this plan changes, keeps or removes. */
export function entriesOf(plan: DayPlan): readonly EntryItem[] {
  if (plan.action === "remove") return plan.entries;
  return "duplicates" in plan ? [plan.entry, ...plan.duplicates] : [];
}

export function bookingsOf(plans: readonly DayPlan[]): Booking[] {
  return plans.flatMap((plan) => ("booking" in plan ? plan.booking : []));
}

export function isChange(plan: DayPlan): boolean {
  return plan.action === "keep"
    ? plan.duplicates.length > 0
    : "booking" in plan || entriesOf(plan).length > 0;
}

/** The entries as they will be once the plans are carried out. */
export function entriesAfter(plans: readonly DayPlan[], entries: readonly EntryItem[]): Entry[] {
  const replaced = new Set(plans.flatMap(entriesOf));
  return [...entries.filter((entry) => !replaced.has(entry)), ...bookingsOf(plans)];
}

/** The contracts that gain, lose or keep a day. */
export function contractsOf(plans: readonly DayPlan[], contracts: readonly Contract[]): Contract[] {
  return contractsHolding([...plans.flatMap(entriesOf), ...bookingsOf(plans)], contracts);
}

export function contractsHolding(entries: readonly Entry[], contracts: readonly Contract[]): Contract[] {
  return contracts.filter(({ id }) => entries.some(({ contractId }) => contractId === id));
}
