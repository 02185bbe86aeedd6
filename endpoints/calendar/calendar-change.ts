import { z } from "zod";
import type { DateSelection } from "../../domain/contracts/booking-request.ts";
import { type Contract, idsOf, isClosedOn } from "../../domain/contracts/contract.ts";
import { formatDayIfAny, parseDay, requestedPeriod, WEEKDAYS } from "../../domain/contracts/day.ts";
import {
  contractsHolding,
  contractsOf,
  type DayPlan,
  entriesAfter,
  isChange,
} from "../../domain/contracts/day-plan.ts";
import { type EntryItem, withEntries } from "../../domain/contracts/entries.ts";
import {
  type CalendarState,
  checkWrites,
  mayBeRemoved,
  overrules,
} from "../../domain/contracts/entry-writes.ts";
import { groupBy } from "../../domain/contracts/grouping.ts";
import type { OwnCalendar } from "../../domain/contracts/own-calendar.ts";
import { choiceAmong } from "../../domain/contracts/typed-text.ts";
import { contractWithId, isContractorOf, visibleTo } from "../../domain/contracts/visibility.ts";
import { refused } from "../../domain/tool-error.ts";
import { contractRows, count, date, oneOf } from "../contract-reads/fields.ts";
import type { ContractPorts } from "../contract-reads/ports.ts";
import { nameOf } from "../contract-reads/rows.ts";
import type { ApprovalNeed } from "../tool.ts";
import { datesWarning, type Report, reportOf, resultOf } from "./report.ts";

/** What book_days and remove_days have in common: all but the decision for each day. */

/** The longest quarter. */
export const MAX_DAYS_CHANGED = 92;

export const parseWeekday = choiceAmong(WEEKDAYS);

export const dateFields = {
  from: date,
  to: date,
  weekdays: z.array(oneOf(WEEKDAYS)).optional(),
  except: z.array(date).optional(),
};

export function selectionOf({
  weekdays,
  except = [],
  ...dates
}: z.output<z.ZodObject<typeof dateFields>>): DateSelection {
  return {
    period: requestedPeriod(dates, MAX_DAYS_CHANGED),
    // Agents send an empty list for one that they leave out.
    weekdays: weekdays?.length ? weekdays : undefined,
    except: except.flatMap((text) => parseDay(text) ?? []),
  };
}

export interface CalendarPlan extends CalendarState {
  readonly contracts: readonly Contract[];
  readonly days: readonly DayPlan[];
  /** Entries from overruled bookings. Any call removes them, whatever its dates. */
  readonly late: readonly EntryItem[];
  /** Whether the store holds any unconfirmed write of this caller's. */
  readonly hasRecords: boolean;
  /** Contracts whose UsedDays columns may have missed a write that was applied late. */
  readonly outdated: readonly Contract[];
  readonly warnings: readonly string[];
}

export const calendarReport = {
  summary: z.record(z.string(), count),
  days: z.array(z.object({ date: z.string(), result: z.string(), reason: z.string().optional() })),
  contracts: contractRows,
  warnings: z.array(z.string()),
};

/** Only a contractor can change their calendar, so there is one lease for each caller. */
export function calendarLease(_input: unknown, ports: ContractPorts): string[] {
  return [`calendar ${ports.callerId}`];
}

export async function ownContracts(ports: ContractPorts): Promise<Contract[]> {
  const { viewer, contracts } = await ports.contracts.ofViewer();
  return contracts.filter((contract) => isContractorOf(viewer, contract));
}

export async function ownContract(
  own: readonly Contract[],
  id: number | undefined,
  ports: ContractPorts,
): Promise<Contract | undefined> {
  if (id === undefined) return undefined;
  const contract = own.find((candidate) => candidate.id === id);
  if (contract) return contract;
  const { viewer, contracts } = await ports.contracts.candidates(id);
  const visible = contractWithId(visibleTo(viewer, contracts), id);
  throw refused("forbidden", `Only its contractor can book or remove days on contract ${visible.id}.`);
}

/** Reads the caller's entries, and has `decide` plan each day as if no late entry were there. */
export async function planDays(
  contracts: readonly Contract[],
  ports: ContractPorts,
  decide: (own: OwnCalendar) => DayPlan[],
): Promise<CalendarPlan> {
  const [entries, records] = await Promise.all([
    ports.entries.itemsOf(idsOf(contracts)),
    ports.unconfirmedWrites.own(),
  ]);
  const { unconfirmed, late: everyLate } = checkWrites({ entries, unconfirmed: records }, ports.now);
  const late = everyLate.filter((entry) => !isSignedOff(entry, contracts));
  const byDay = groupBy(
    entries.filter((entry) => !late.includes(entry)),
    ({ day }) => day,
  );
  const days = decide({
    contracts,
    entriesOn: (day) => byDay.get(day) ?? [],
    mayBeRemoved: (entry) => mayBeRemoved(entry, unconfirmed),
  });
  const outdated = unconfirmed.length < records.length ? contractsHolding(records, contracts) : [];
  return {
    contracts,
    entries,
    unconfirmed,
    days,
    late,
    hasRecords: records.length > 0,
    outdated,
    warnings: [
      ...new Set(
        days.flatMap((day) => (day.action === "skip" && day.contract ? closedWarning(day.contract) : [])),
      ),
      ...datesWarning(
        everyLate.filter((entry) => !late.includes(entry)),
        "An outdated entry, from a booking that arrived late, stays until the manager reopens its date",
      ),
    ],
  };
}

export function isSignedOff(entry: EntryItem, contracts: readonly Contract[]): boolean {
  return contractsHolding([entry], contracts).some((contract) => isClosedOn(contract, entry.day));
}

function closedWarning({ id, saved, manager, contractor }: Contract): string {
  const name = manager?.id === contractor?.id ? null : nameOf(manager);
  const who = name ? `Its manager, ${name}, or a site admin` : "A site admin";
  return `Contract ${id} is signed off through ${formatDayIfAny(saved?.through)}. ${who} can reopen it.`;
}

/** Overruling an unconfirmed write is a change too. Removing a late entry only finishes an earlier call. */
export function approvalFor({ days, unconfirmed }: CalendarPlan): ApprovalNeed {
  const open = unconfirmed.filter(({ isOverruled }) => !isOverruled);
  return days.some((day) => isChange(day) || open.some((write) => overrules(day, write)))
    ? "by_mode"
    : "never";
}

export function previewChanges({ days, contracts, entries, late, warnings }: CalendarPlan): Report {
  const expected = entriesAfter(
    days,
    entries.filter((entry) => !late.includes(entry)),
  );
  return reportOf(
    days,
    (day) => resultOf(day, "planned"),
    withEntries(contractsOf(days, contracts), expected),
    [
      ...warnings,
      ...datesWarning(
        late,
        "An outdated entry, from a booking that arrived late, will be moved to the recycle bin",
      ),
    ],
  );
}
