import { z } from "zod";
import {
  entriesAfter,
  entriesReplacedBy,
  isChange,
  type OwnCalendar,
  type Step,
} from "../../domain/contracts/booking.ts";
import { type Contract, idsOf } from "../../domain/contracts/contract.ts";
import { type Entry, usedDays, withEntries } from "../../domain/contracts/entries.ts";
import { counted } from "../../domain/contracts/typed-text.ts";
import { contractWithId, isContractorOf, visibleTo } from "../../domain/contracts/visibility.ts";
import { failed, refused } from "../../domain/tool-error.ts";
import { contractRows, count } from "../contract-reads/fields.ts";
import { type ContractPorts, SETBACKS, type Setback } from "../contract-reads/ports.ts";
import type { ApprovalNeed } from "../tool.ts";
import { type DayResult, type Report, reportOf } from "./report.ts";

/** What book_days and remove_days have in common: all but the decision for each day. */

export const MOST_DAYS_CHANGED = 31;

export interface CalendarPlan extends OwnCalendar {
  readonly steps: readonly Step[];
  readonly warnings: readonly string[];
}

export const calendarReport = {
  summary: z.record(z.string(), count),
  days: z.array(z.object({ date: z.string(), result: z.string(), reason: z.string().optional() })),
  contracts: contractRows,
  warnings: z.array(z.string()),
};

/** Only a contractor changes their own calendar, so the caller names it. */
export function calendarLease(_input: unknown, ports: ContractPorts): string[] {
  return [`calendar ${ports.callerId}`];
}

export async function ownContracts(ports: ContractPorts): Promise<Contract[]> {
  const { viewer, contracts } = await ports.contracts.namingViewer();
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

const PLANNED = {
  book: "to_book",
  change: "to_change",
  remove: "to_remove",
  keep: "unchanged",
  skip: "skipped",
} as const;
const DONE = { ...PLANNED, book: "booked", change: "changed", remove: "removed" } as const;

const NOT_DONE: Readonly<Record<Setback, { code: string; fate: string; advice: string }>> = {
  unknown: {
    code: "outcome_unknown",
    fate: "could not be confirmed",
    advice:
      "A day marked unknown may have changed, or still may. Wait a minute before repeating this call, or a day could be booked twice; it then does only what is still missing.",
  },
  failed: {
    code: "upstream_unavailable",
    fate: "did not happen",
    advice: "SharePoint is busy or failed. Repeating this call is safe: it does only what is still missing.",
  },
  refused: {
    code: "upstream_rejected",
    fate: "did not happen",
    advice: "SharePoint refused. Ask an administrator whether this account may edit the calendar entries.",
  },
};

export function approvalFor({ steps }: CalendarPlan): ApprovalNeed {
  return steps.some(isChange) ? "by_mode" : "never";
}

export function previewChanges({ steps, contracts, entries, warnings }: CalendarPlan): Report {
  const expected = entriesAfter(steps.filter(isChange), entries);
  return reportOf(
    steps,
    ({ action }) => PLANNED[action],
    withEntries(contractsTouched(steps, contracts), expected),
    warnings,
  );
}

export async function applyChanges(plan: CalendarPlan, ports: ContractPorts): Promise<Report> {
  const { steps, contracts, warnings } = plan;
  const touched = contractsTouched(steps, contracts);
  const changes = steps.filter(isChange);
  if (changes.length === 0) return previewChanges(plan);
  const { entries, setbacks } = await ports.entries.change(changes, idsOf(touched));

  const resultOf = (step: Step): DayResult => (isChange(step) && setbacks.get(step)) || DONE[step.action];
  const stale = entries ? await refreshUsedDays(touched, entries, ports) : [];
  const report = reportOf(steps, resultOf, entries ? withEntries(touched, entries) : [], [
    ...warnings,
    ...stale,
  ]);

  const gravest = SETBACKS.find((setback) => report.summary[setback]);
  if (gravest === undefined) return report;
  const { code, fate, advice } = NOT_DONE[gravest];
  throw failed(
    code,
    `${setbacks.size} of ${counted(changes.length, "change")} ${fate}; days says which. ${advice}`,
    { ...report },
  );
}

/** The contracts that gain, lose or keep a day. */
function contractsTouched(steps: readonly Step[], contracts: readonly Contract[]): Contract[] {
  const ids = new Set(
    steps
      .flatMap((step) => [
        ...("booking" in step ? [step.booking] : []),
        ...(isChange(step) ? entriesReplacedBy(step) : []),
      ])
      .map(({ contractId }) => contractId),
  );
  return contracts.filter(({ id }) => ids.has(id));
}

async function refreshUsedDays(
  contracts: readonly Contract[],
  entries: readonly Entry[],
  ports: ContractPorts,
): Promise<string[]> {
  const outcomes = await Promise.all(
    withEntries(contracts, entries).map((booked) =>
      ports.contracts.refreshUsedDays(booked.contract, usedDays(booked)),
    ),
  );
  const stale = contracts.filter((_contract, index) => outcomes[index] !== "applied");
  if (stale.length === 0) return [];
  return [
    `The UsedDays columns of contract ${idsOf(stale).join(", ")} could not be refreshed. The totals here come from the entries and are right.`,
  ];
}
