import { needsChoice, refused } from "../tool-error.ts";
import {
  type BookingRequest,
  type DateSelection,
  daysToBook,
  invalid,
  resized,
  selectedDays,
  sourceOf,
  statedFor,
  takenFrom,
  type Wanted,
} from "./booking-request.ts";
import { type Contract, idsOf, isClosedOn, periodOf } from "./contract.ts";
import { type Day, formatDay, includes, type Period } from "./day.ts";
import { bookingsOf, type DayPlan, type Skip } from "./day-plan.ts";
import { type Candidate, type Choice, fillDay, type Question } from "./fill-day.ts";
import type { WorkCalendars } from "./holidays.ts";
import { activeContracts, type HeldEntry, heldOn, lockOn, type OwnCalendar } from "./own-calendar.ts";

const MAX_CONTRACTS_OFFERED = 10;
const CHOICES: readonly Choice[] = ["contractId", "type", "alongside"];

interface Bookable {
  readonly contract: Contract;
  readonly period: Period;
}

interface Context {
  readonly request: BookingRequest;
  readonly own: OwnCalendar;
  readonly bookable: readonly Bookable[];
  readonly calendars: WorkCalendars;
}

export function planBooking(request: BookingRequest, own: OwnCalendar, calendars: WorkCalendars): DayPlan[] {
  const bookable = bookableContracts(request.contract, own.contracts);
  const context = { request, own, bookable, calendars };

  const decisions = daysToBook(request).flatMap((day): (DayPlan | Question)[] => {
    const running = bookable.find(({ period }) => includes(period, day)) ?? bookable[0];
    const source = sourceOf(day, request, calendars(running?.contract.country));
    const wanted = source === undefined ? statedFor(day, request) : takenFrom(source, day, request, own);
    if ("action" in wanted) return [wanted];
    const decided = decideDay(day, wanted, context);
    if (source === undefined || request.moveFrom === undefined) return decided;
    const plans = decided.filter((decision) => decision.action !== "ask");
    return [...decided, ...removalAfter(plans, source, own)];
  });

  const questions = decisions.filter((decision) => decision.action === "ask");
  if (questions.length > 0) throw choiceNeeded(questions);
  return decisions.filter((decision) => decision.action !== "ask");
}

/** The second half of a move. What could not be booked on the new date stays on the old one. */
function removalAfter(plans: readonly DayPlan[], day: Day, own: OwnCalendar): DayPlan[] {
  const contractIds = [...new Set(bookingsOf(plans).map(({ contractId }) => contractId))];
  const entries = own.entriesOn(day).filter((entry) => contractIds.some((id) => id === entry.contractId));
  return entries.length === 0 ? [] : [{ action: "remove", day, contractIds, entries, after: plans }];
}

function decideDay(day: Day, wanted: readonly Wanted[], context: Context): (DayPlan | Question)[] {
  const held = heldOn(day, context.own);
  const placed = wanted.map((each) => candidateFor(day, each, held ?? [], context));
  const skips = placed.filter((each) => "action" in each);
  const candidates = placed.filter((each) => "booking" in each);
  if (candidates.length === 0) return skips.slice(0, 1);
  if (!held) return [{ action: "skip", day, reason: "booked_twice" }];
  return [...fillDay(day, candidates, held, context), ...skips];
}

/** Fills in the contract and the type that were not stated. */
function candidateFor(
  day: Day,
  wanted: Wanted,
  held: readonly HeldEntry[],
  context: Context,
): Candidate | Skip {
  const open = contractsOpenOn(day, wanted, context);
  if ("action" in open) return open;

  const isResize = (wanted.type === "Half" || wanted.type === "Full") && !context.request.alongside;
  const onOpen = held.filter(({ contractId }) => open.some(({ id }) => id === contractId));
  const [current, second] = !isResize ? [] : onOpen.length > 0 ? onOpen : held;
  const holder = second ? undefined : open.find(({ id }) => id === current?.contractId);
  const contracts = holder ? [holder] : open;
  const contract = holder ?? open[0];
  if (contracts.every((each) => isClosedOn(each, day)))
    return { action: "skip", day, reason: "period_closed", contract };

  if (!wanted.note && !context.calendars(contract.country).isWorkingDay(day)) {
    throw invalid(
      `${formatDay(day)} is a day off, so workedDayOff needs a note that says why it was worked.`,
    );
  }
  const usual = contract.target.onSite === 0 ? "OffSiteFull" : "OnSiteFull";
  const type = resized(wanted.type, current?.type ?? usual) ?? usual;
  return {
    booking: { contractId: contract.id, day, type, note: wanted.note },
    contracts,
    isContractStated: wanted.contract !== undefined,
    isTypeStated: wanted.type !== undefined && !second && (!current || current.type !== undefined),
  };
}

function contractsOpenOn(
  day: Day,
  { contract: named }: Wanted,
  { request, bookable, calendars }: Context,
): readonly [Contract, ...Contract[]] | Skip {
  const covering = bookable
    .filter(({ contract, period }) => contract.id === (named ?? contract).id && includes(period, day))
    .map(({ contract }) => contract);
  const working = covering.filter(({ country }) => calendars(country).isWorkingDay(day));
  const [first, ...others] = request.workedDayOff ? covering : working;
  if (first) return [first, ...others];

  const judged = covering.length > 0 ? covering : bookable.map(({ contract }) => contract);
  if (!request.workedDayOff && judged.every(({ country }) => calendars(country).isWeekend(day))) {
    return { action: "skip", day, reason: "weekend" };
  }
  return { action: "skip", day, reason: covering.length > 0 ? "holiday" : "outside_contract" };
}

function choiceNeeded(questions: readonly Question[]): Error {
  const needed = CHOICES.filter((choice) => questions.some(({ about }) => about.includes(choice)));
  const contracts = [...new Set(questions.flatMap((question) => question.contracts))];
  const causes = [
    questions.some((question) => question.contracts.length > 1) && "open on more than one contract",
    questions.some(({ held }) => held.length > 0) && "already booked",
  ].filter((cause) => cause !== false);
  const listed = contracts.slice(0, MAX_CONTRACTS_OFFERED);
  const meaning = needed.includes("alongside")
    ? " alongside true adds a half day to the half that is there, and false replaces what is there."
    : "";

  return needsChoice(
    needed[0] === "contractId" ? "choose_contract" : `choose_${needed[0]}`,
    `Nothing was booked: some days are ${causes.join(" or ")}. Ask the user, then call again with ${needed.join(" and ")}, or leave those days out.${meaning}`,
    {
      needed,
      options: listed.map(({ id, code }) => ({ contractId: id, contractCode: code ?? null })),
      optionsOmitted: contracts.length - listed.length || undefined,
      days: questions.map(({ day, held }) => {
        const [existing, otherHalf] = held.map(({ contractId, type }) => ({
          contractId,
          type: type ?? null,
        }));
        return { date: formatDay(day), existing, otherHalf };
      }),
    },
  );
}

function bookableContracts(named: Contract | undefined, own: readonly Contract[]): Bookable[] {
  const active = activeContracts(named, own);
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

/** Without a contract, the dates are cleared on every Active one. */
export function planRemoval(dates: DateSelection, named: Contract | undefined, own: OwnCalendar): DayPlan[] {
  const active = activeContracts(named, own.contracts);
  return selectedDays(dates).flatMap((day): DayPlan[] => {
    const booked = own.entriesOn(day).filter(({ contractId }) => contractId === (named?.id ?? contractId));
    const entries = booked.filter((entry) => !lockOn(day, [entry], own));
    const lock = lockOn(day, booked, own);
    if (lock && entries.length === 0) return [lock];
    const contractIds = idsOf(active.filter((contract) => !isClosedOn(contract, day)));
    if (contractIds.length === 0)
      return [{ action: "skip", day, reason: "period_closed", contract: active[0] }];
    return [{ action: "remove", day, contractIds, entries }, ...(lock ? [lock] : [])];
  });
}
