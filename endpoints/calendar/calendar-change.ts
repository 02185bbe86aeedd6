import { z } from "zod";
import {
  contractsHolding,
  contractsOf,
  type DayPlan,
  entriesAfter,
  isChange,
  type OwnCalendar,
} from "../../domain/contracts/booking.ts";
import { type Contract, idsOf } from "../../domain/contracts/contract.ts";
import { type EntryItem, withEntries } from "../../domain/contracts/entries.ts";
import {
  type CalendarState,
  checkWrites,
  mayBeRemoved,
  overrules,
} from "../../domain/contracts/entry-writes.ts";
import { contractWithId, isContractorOf, visibleTo } from "../../domain/contracts/visibility.ts";
import { refused } from "../../domain/tool-error.ts";
import { contractRows, count } from "../contract-reads/fields.ts";
import type { ContractPorts } from "../contract-reads/ports.ts";
import type { ApprovalNeed } from "../tool.ts";
import { datesWarning, type Report, reportOf, resultOf } from "./report.ts";

/** What book_days and remove_days have in common: all but the decision for each day. */

export const MAX_DAYS_CHANGED = 31;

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
  id: number,
  ports: ContractPorts,
): Promise<Contract> {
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
  const { unconfirmed, late } = checkWrites({ entries, unconfirmed: records }, ports.now);
  const days = decide({
    contracts,
    entries: entries.filter((entry) => !late.includes(entry)),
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
    warnings: [],
  };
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
