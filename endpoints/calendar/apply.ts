import { type Contract, idsOf } from "../../domain/contracts/contract.ts";
import { contractsHolding, contractsOf, type DayPlan } from "../../domain/contracts/day-plan.ts";
import { type Entry, type EntryItem, usedDays, withEntries } from "../../domain/contracts/entries.ts";
import {
  afterPlans,
  type CalendarState,
  checkWrites,
  type EntryWrite,
  isDone,
  overrules,
  recordOf,
  type UnconfirmedWrite,
  writesFor,
} from "../../domain/contracts/entry-writes.ts";
import { counted } from "../../domain/contracts/typed-text.ts";
import { failed } from "../../domain/tool-error.ts";
import { type ContractPorts, WRITE_FAILURES, type WriteFailure } from "../contract-reads/ports.ts";
import { type CalendarPlan, isSignedOff } from "./calendar-change.ts";
import { type DayResult, datesWarning, type Report, reportOf, resultOf } from "./report.ts";

const FAILURES: Readonly<Record<WriteFailure, { code: string; text: string }>> = {
  unknown: {
    code: "outcome_unknown",
    text: "could not be confirmed; days says which. A day marked unknown may have changed, or still may. Repeat this call in a minute: it does only what is still missing.",
  },
  failed: {
    code: "upstream_unavailable",
    text: "did not happen; days says which. SharePoint is busy or failed. Repeating this call is safe: it does only what is still missing.",
  },
  conflict: {
    code: "conflict",
    text: "did not happen; days says which. The entry was edited during this call. Show the user the calendar before repeating the call.",
  },
  refused: {
    code: "upstream_denied",
    text: "did not happen; days says which. SharePoint denied access. An administrator must give this account the Contribute permission on the list of calendar entries.",
  },
  rejected: {
    code: "upstream_rejected",
    text: "did not happen; days says which. SharePoint rejected the change. Give an administrator the correlation id.",
  },
};

interface Sent extends CalendarState {
  /** If not, `entries` is what was read before the writes. */
  readonly isReadBack: boolean;
  /** The most serious reason why this day's writes might not show. */
  readonly failureOn: (plan: DayPlan) => WriteFailure;
}

/** Records the writes before sending them, so that a crash cannot lose track of one. */
async function send(
  writes: readonly EntryWrite[],
  before: CalendarState,
  contracts: readonly Contract[],
  ports: ContractPorts,
): Promise<Sent> {
  if (writes.length === 0) return { ...before, isReadBack: true, failureOn: () => "failed" };
  const sent = { sentAt: ports.now, sentBy: contracts[0]?.contractor?.id };
  const record = (write: EntryWrite): UnconfirmedWrite => recordOf(write, before.entries, sent);
  await ports.unconfirmedWrites.saveOwn([...before.unconfirmed, ...writes.map(record)]);
  const { results, entries } = await ports.entries.write(writes, idsOf(contracts));
  const accepted = results.filter(({ mayBeApplied }) => mayBeApplied).map(({ write }) => record(write));
  const open = entries ? checkWrites({ entries, unconfirmed: accepted }, ports.now).unconfirmed : accepted;
  return {
    entries: entries ?? before.entries,
    unconfirmed: [...before.unconfirmed, ...open],
    isReadBack: entries !== undefined,
    failureOn: ({ day }) =>
      WRITE_FAILURES.find((kind) =>
        results.some(({ write, failure }) => write.day === day && failure === kind),
      ) ?? "failed",
  };
}

interface Progress {
  readonly sent: Sent;
  /** A plan is absent if one that it waits for did not happen. */
  readonly results: ReadonlyMap<DayPlan, DayResult>;
  readonly written: readonly DayPlan[];
  readonly done: readonly DayPlan[];
}

/** Sends the plans in rounds, each as soon as those that it waits for have been read back. Most calls need one round. */
async function sendInRounds(plan: CalendarPlan, ports: ContractPorts): Promise<Progress> {
  let sent = await send([], plan, plan.contracts, ports);
  const results = new Map<DayPlan, DayResult>();
  const [written, done]: [DayPlan[], DayPlan[]] = [[], []];
  while (sent.isReadBack) {
    const before = sent;
    const round = plan.days
      .filter((day) => !results.has(day) && (day.after ?? []).every((earlier) => done.includes(earlier)))
      .map((day) => ({ day, writes: writesFor(day, before) }));
    if (round.length === 0) break;
    sent = await send(
      round.flatMap(({ writes }) => writes),
      before,
      plan.contracts,
      ports,
    );
    for (const { day, writes } of round) {
      const isConfirmed = writes.length === 0 || (sent.isReadBack && isDone(day, sent));
      results.set(day, isConfirmed ? resultOf(day, "done") : sent.failureOn(day));
      if (writes.length > 0) written.push(day);
      if (isConfirmed) done.push(day);
    }
  }
  return { sent, results, written, done };
}

export async function applyChanges(plan: CalendarPlan, ports: ContractPorts): Promise<Report> {
  const { days, contracts } = plan;
  const { sent, results, written, done } = await sendInRounds(plan, ports);

  // Surplus entries go only now, when the entry that stays has been read back.
  const { unconfirmed, surplus: unwanted } = afterPlans(done, sent, ports.now);
  const surplus = unwanted.filter((entry) => !isSignedOff(entry, contracts));
  const removals = (sent.isReadBack ? surplus : []).flatMap((entry): EntryWrite[] =>
    entry.day === undefined ? [] : [{ kind: "recycle", day: entry.day, entry }],
  );
  const end = await send(removals, { ...sent, unconfirmed }, contracts, ports);
  const watched = checkWrites(end, ports.now).unconfirmed;

  const recounted = [
    ...plan.outdated,
    ...contractsOf(written, contracts),
    ...contractsHolding(surplus, contracts),
  ];
  const stale = sent.isReadBack ? await refreshUsedDays([...new Set(recounted)], end.entries, ports) : [];
  if (plan.hasRecords || written.length + removals.length > 0) await ports.unconfirmedWrites.saveOwn(watched);

  const remains = (entry: EntryItem): boolean => end.entries.some(({ id }) => id === entry.id);
  const awaited = watched.filter(
    (write) => write.kind === "add" && !write.entryId && done.some((day) => overrules(day, write)),
  );
  const report = reportOf(
    days,
    (day) => results.get(day) ?? (day.action === "keep" ? "unchanged" : "skipped"),
    sent.isReadBack ? withEntries(contractsOf(days, contracts), end.entries) : [],
    [
      ...plan.warnings,
      ...datesWarning(
        surplus.filter((entry) => !remains(entry)),
        "A duplicate or outdated entry was moved to the recycle bin",
      ),
      ...datesWarning(
        surplus.filter(remains),
        "A duplicate or outdated entry is still counted, because its removal was not confirmed. Repeat this call to remove it",
      ),
      ...datesWarning(
        awaited,
        "An earlier booking was never confirmed and may still arrive. If it does, the next book_days or remove_days call removes it",
      ),
      ...stale,
    ],
  );

  const worst = WRITE_FAILURES.find((failure) => report.summary[failure]);
  if (worst === undefined) return report;
  const { code, text } = FAILURES[worst];
  const undone = days.length - done.length;
  const changes = counted(undone + written.filter((day) => done.includes(day)).length, "change");
  throw failed(code, `${undone} of ${changes} ${text}`, { ...report });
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
