import { needsChoice, refused } from "../tool-error.ts";
import { type Contract, idsOf, periodOf } from "./contract.ts";
import { type Day, daysOf, formatDay, includes, isWeekend, type Period } from "./day.ts";
import { type Entry, type EntryItem, type EntryType, entriesIn } from "./entries.ts";
import { groupBy } from "./grouping.ts";
import type { WorkCalendars } from "./holidays.ts";

const DEFAULT_TYPE: EntryType = "OnSiteFull";
const MOST_CONTRACTS_OFFERED = 10;

/** One contractor's contracts, whatever their status, and every entry on them. */
export interface OwnCalendar {
  readonly contracts: readonly Contract[];
  readonly entries: readonly EntryItem[];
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
  /** Absent, an entry keeps the note it has. */
  readonly note: string | undefined;
}

export type SkipReason =
  | "weekend"
  | "outside_contract"
  | "holiday"
  | "booked_on_inactive_contract"
  | "booked_twice"
  | "nothing_booked";

/** A step that writes. */
export type Change =
  | { readonly action: "book"; readonly day: Day; readonly booking: Booking }
  | { readonly action: "change"; readonly day: Day; readonly booking: Booking; readonly entry: EntryItem }
  | { readonly action: "remove"; readonly day: Day; readonly entries: readonly EntryItem[] };

/** What is to happen on one day. */
export type Step =
  | Change
  | { readonly action: "keep"; readonly day: Day; readonly booking: Booking }
  | { readonly action: "skip"; readonly day: Day; readonly reason: SkipReason; readonly entry?: EntryItem };

/** A day on which the request could mean more than one thing. */
interface Question {
  readonly action: "ask";
  readonly day: Day;
  readonly about: readonly ("contractId" | "type")[];
  readonly contracts: readonly Contract[];
  readonly entry: EntryItem | undefined;
}

export function isChange(step: Step): step is Change {
  return step.action !== "keep" && step.action !== "skip";
}

export function planBooking(request: BookingRequest, own: OwnCalendar, calendars: WorkCalendars): Step[] {
  const bookable = bookableContracts(request.contract, own.contracts);
  const booked = groupBy(entriesIn(request.period, own.entries), (entry) => entry.day);

  const decisions = daysOf(request.period).map((day): Step | Question => {
    if (isWeekend(day)) return { action: "skip", day, reason: "weekend" };
    const covering = bookable.filter(({ period }) => includes(period, day)).map(({ contract }) => contract);
    const open = covering.filter(({ country }) => !calendars(country).holidayOn(day));
    const [first, ...others] = open;
    if (!first) return { action: "skip", day, reason: covering.length > 0 ? "holiday" : "outside_contract" };
    return decideOpenDay(day, [first, ...others], booked.get(day) ?? [], request, own.contracts);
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
  contracts: readonly Contract[],
): Step | Question {
  const [entry, second] = booked;
  if (second) return { action: "skip", day, reason: "booked_twice" };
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
  return isSame ? { action: "keep", day, booking } : { action: "change", day, booking, entry };
}

function choiceNeeded(questions: readonly Question[]): Error {
  const needed = [...new Set(questions.flatMap(({ about }) => about))];
  const contracts = [...new Set(questions.flatMap((question) => question.contracts))];
  const causes = [
    questions.some((question) => question.contracts.length > 1) && "open on more than one contract",
    questions.some((question) => question.entry) && "already booked",
  ].filter((cause) => cause !== false);
  const listed = contracts.slice(0, MOST_CONTRACTS_OFFERED);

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

export function planRemoval(period: Period, contract: Contract, entries: readonly EntryItem[]): Step[] {
  requireActive(contract);
  const onContract = entriesIn(period, entries).filter((entry) => entry.contractId === contract.id);
  const booked = groupBy(onContract, (entry) => entry.day);
  return daysOf(period).map((day) => {
    const found = booked.get(day);
    return found
      ? { action: "remove", day, entries: found }
      : { action: "skip", day, reason: "nothing_booked" };
  });
}

/** The entries as they will be once the changes are made. */
export function entriesAfter(changes: readonly Change[], entries: readonly EntryItem[]): Entry[] {
  const gone = new Set(changes.flatMap(entriesReplacedBy));
  return [
    ...entries.filter((entry) => !gone.has(entry)),
    ...changes.flatMap((change) => (change.action === "remove" ? [] : change.booking)),
  ];
}

export function entriesReplacedBy(change: Change): readonly EntryItem[] {
  if (change.action === "book") return [];
  return change.action === "change" ? [change.entry] : change.entries;
}

/** The entries, read back after a change, that it made or removed. None means it did not happen. */
export function entriesShowing(change: Change, now: readonly EntryItem[]): readonly EntryItem[] {
  if (change.action === "remove") {
    return change.entries.filter(({ id }) => !now.some((entry) => entry.id === id));
  }
  const { contractId, day, type, note } = change.booking;
  return now.filter(
    (entry) =>
      entry.day === day &&
      entry.contractId === contractId &&
      entry.type === type &&
      (change.action === "book" || entry.note === (note ?? entry.note)),
  );
}

export function isDone(change: Change, now: readonly EntryItem[]): boolean {
  return entriesShowing(change, now).length >= (change.action === "remove" ? change.entries.length : 1);
}
