import { needsChoice, refused } from "../tool-error.ts";
import { type Contract, idsOf, periodOf } from "./contract.ts";
import { type Day, daysOf, formatDay, includes, type Period } from "./day.ts";
import { type Entry, type EntryItem, type EntryType, entriesIn } from "./entries.ts";
import { groupBy } from "./grouping.ts";
import type { WorkCalendars } from "./holidays.ts";

const DEFAULT_TYPE: EntryType = "OnSiteFull";
const MAX_CONTRACTS_OFFERED = 10;

/** One contractor's contracts, whatever their status, and every entry on them. */
export interface OwnCalendar {
  readonly contracts: readonly Contract[];
  readonly entries: readonly EntryItem[];
  /** Whether an earlier removal of this entry may still be applied. */
  readonly mayBeRemoved: (entry: EntryItem) => boolean;
}

export interface BookingRequest {
  readonly period: Period;
  readonly type: EntryType | undefined;
  readonly contract: Contract | undefined;
  readonly note: string | undefined;
}

export interface Booking {
  readonly contractId: number;
  readonly day: Day;
  readonly type: EntryType;
  /** If absent, an entry keeps its note. */
  readonly note: string | undefined;
}

export type SkipReason =
  "weekend" | "outside_contract" | "holiday" | "booked_on_inactive_contract" | "booked_twice";

/** What is to happen on one day. */
export type DayPlan = { readonly day: Day } & (
  | { readonly action: "book"; readonly booking: Booking }
  | {
      readonly action: "change" | "keep";
      readonly booking: Booking;
      readonly entry: EntryItem;
      /** The day's other entries, which are removed. */
      readonly duplicates: readonly EntryItem[];
    }
  | { readonly action: "remove"; readonly contractId: number; readonly entries: readonly EntryItem[] }
  | { readonly action: "skip"; readonly reason: SkipReason; readonly entry?: EntryItem }
);

/** A day on which the request could mean more than one thing. */
interface Question {
  readonly action: "ask";
  readonly day: Day;
  readonly about: readonly ("contractId" | "type")[];
  readonly contracts: readonly Contract[];
  readonly entry: EntryItem | undefined;
}

export function isDuplicateOf(a: EntryItem, b: Entry & { readonly note: string }): boolean {
  return a.day === b.day && a.contractId === b.contractId && a.type === b.type && a.note === b.note;
}

export function planBooking(request: BookingRequest, own: OwnCalendar, calendars: WorkCalendars): DayPlan[] {
  const bookable = bookableContracts(request.contract, own.contracts);
  const booked = groupBy(entriesIn(request.period, own.entries), (entry) => entry.day);

  const decisions = daysOf(request.period).map((day): DayPlan | Question => {
    const covering = bookable.filter(({ period }) => includes(period, day)).map(({ contract }) => contract);
    const open = covering.filter(({ country }) => calendars(country).isWorkingDay(day));
    const [first, ...others] = open;
    if (!first) {
      const judged = covering.length > 0 ? covering : bookable.map(({ contract }) => contract);
      if (judged.every(({ country }) => calendars(country).isWeekend(day)))
        return { action: "skip", day, reason: "weekend" };
      return { action: "skip", day, reason: covering.length > 0 ? "holiday" : "outside_contract" };
    }
    return decideOpenDay(day, [first, ...others], booked.get(day) ?? [], request, own);
  });

  const questions = decisions.filter((decision) => decision.action === "ask");
  if (questions.length > 0) throw choiceNeeded(questions);
  return decisions.filter((decision) => decision.action !== "ask");
}

function decideOpenDay(
  day: Day,
  open: readonly [Contract, ...Contract[]],
  booked: readonly EntryItem[],
  request: BookingRequest,
  { contracts, mayBeRemoved }: OwnCalendar,
): DayPlan | Question {
  const [entry, ...duplicates] = booked.toSorted(
    (a, b) => Number(mayBeRemoved(a)) - Number(mayBeRemoved(b)) || a.id - b.id,
  );
  if (entry && !duplicates.every((other) => isDuplicateOf(other, entry) || mayBeRemoved(other))) {
    return { action: "skip", day, reason: "booked_twice" };
  }
  const holder = contracts.find(({ id }) => id === entry?.contractId);
  if (holder && holder.status !== "Active") {
    return { action: "skip", day, reason: "booked_on_inactive_contract", entry };
  }

  const booking = { contractId: open[0].id, day, type: request.type ?? DEFAULT_TYPE, note: request.note };
  const moves = entry !== undefined && entry.contractId !== booking.contractId;
  const retypes = entry !== undefined && entry.type !== booking.type;
  const about = [
    ...(!request.contract && (open.length > 1 || moves) ? (["contractId"] as const) : []),
    ...(!request.type && retypes ? (["type"] as const) : []),
  ];
  if (about.length > 0) return { action: "ask", day, about, contracts: open, entry };

  if (!entry) return { action: "book", day, booking };
  const isSame = !moves && !retypes && (booking.note ?? entry.note) === entry.note;
  return { action: isSame ? "keep" : "change", day, booking, entry, duplicates };
}

function choiceNeeded(questions: readonly Question[]): Error {
  const needed = [...new Set(questions.flatMap(({ about }) => about))];
  const contracts = [...new Set(questions.flatMap((question) => question.contracts))];
  const causes = [
    questions.some((question) => question.contracts.length > 1) && "open on more than one contract",
    questions.some((question) => question.entry) && "already booked",
  ].filter((cause) => cause !== false);
  const listed = contracts.slice(0, MAX_CONTRACTS_OFFERED);

  return needsChoice(
    needed.includes("contractId") ? "choose_contract" : "choose_type",
    `Nothing was booked: some days are ${causes.join(" or ")}. Ask the user, then call again with ${needed.join(" and ")}, or leave those days out.`,
    {
      needed,
      options: listed.map(({ id, code }) => ({ contractId: id, contractCode: code ?? null })),
      optionsOmitted: contracts.length - listed.length || undefined,
      days: questions.map(({ day, entry }) => ({
        date: formatDay(day),
        existing: entry && { contractId: entry.contractId, type: entry.type ?? null },
      })),
    },
  );
}

function bookableContracts(
  named: Contract | undefined,
  own: readonly Contract[],
): { contract: Contract; period: Period }[] {
  if (named) requireActive(named);
  const active = named ? [named] : own.filter(({ status }) => status === "Active");
  if (active.length === 0) {
    throw refused(
      "no_active_contract",
      "You are not the contractor on any Active contract, so there is nothing to book on. Ask your contract manager.",
    );
  }
  const dated = active.flatMap((contract) => {
    const period = periodOf(contract);
    return period ? { contract, period } : [];
  });
  if (dated.length > 0) return dated;
  throw refused("contract_incomplete", undatedWarnings(active).join(" "));
}

export function undatedWarnings(contracts: readonly Contract[]): string[] {
  const undated = contracts.filter((contract) => contract.status === "Active" && !periodOf(contract));
  if (undated.length === 0) return [];
  return [
    `Nothing can be booked on contract ${idsOf(undated).join(", ")}: a date is missing or impossible. Ask its manager to correct it.`,
  ];
}

function requireActive({ id, status }: Contract): void {
  if (status === "Active") return;
  throw refused(
    "contract_not_active",
    `Contract ${id} is ${status ?? "without a valid status"}, and only an Active contract's days can change. Ask its manager.`,
  );
}

export function planRemoval(period: Period, contract: Contract, entries: readonly EntryItem[]): DayPlan[] {
  requireActive(contract);
  const onContract = entriesIn(period, entries).filter((entry) => entry.contractId === contract.id);
  const booked = groupBy(onContract, (entry) => entry.day);
  return daysOf(period).map((day) => ({
    action: "remove",
    day,
    contractId: contract.id,
    entries: booked.get(day) ?? [],
  }));
}

/** The entries that this plan changes, keeps or removes. */
export function entriesOf(plan: DayPlan): readonly EntryItem[] {
  if (plan.action === "remove") return plan.entries;
  return "duplicates" in plan ? [plan.entry, ...plan.duplicates] : [];
}

export function isChange(plan: DayPlan): boolean {
  return plan.action === "keep"
    ? plan.duplicates.length > 0
    : "booking" in plan || entriesOf(plan).length > 0;
}

/** The entries as they will be once the plans are carried out. */
export function entriesAfter(plans: readonly DayPlan[], entries: readonly EntryItem[]): Entry[] {
  const replaced = new Set(plans.flatMap(entriesOf));
  return [
    ...entries.filter((entry) => !replaced.has(entry)),
    ...plans.flatMap((plan) => ("booking" in plan ? plan.booking : [])),
  ];
}

/** The contracts that gain, lose or keep a day. */
export function contractsOf(plans: readonly DayPlan[], contracts: readonly Contract[]): Contract[] {
  const entries = plans.flatMap((plan): Entry[] => [
    ...entriesOf(plan),
    ...("booking" in plan ? [plan.booking] : []),
  ]);
  return contractsHolding(entries, contracts);
}

export function contractsHolding(entries: readonly Entry[], contracts: readonly Contract[]): Contract[] {
  return contracts.filter(({ id }) => entries.some(({ contractId }) => contractId === id));
}
