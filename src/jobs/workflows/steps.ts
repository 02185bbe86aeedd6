import { randomUUID } from "node:crypto";
import { assignmentFor } from "../../../domain/workflows/assignment.ts";
import { released } from "../../../domain/workflows/claim.ts";
import {
  advance,
  currentStep,
  hasEnded,
  stop,
  type Transition,
} from "../../../domain/workflows/execution.ts";
import type { Sighting } from "../../../domain/workflows/occurrence.ts";
import type { Config } from "../../config/schema.ts";
import { loggable } from "../../monitoring/log.ts";
import type { Runtime } from "../../server/runtime.ts";
import { dismissApprovals } from "../../store/access/approvals.ts";
import { inboxLedger } from "../../store/inbox/ledger.ts";
import { cancelRun, createRun, readRun } from "../../store/runs/runs.ts";
import type { Store } from "../../store/store.ts";
import {
  type Execution,
  executionsBehind,
  type Snapshot,
  saveProgress,
} from "../../store/workflows/executions.ts";

const MOST_PER_TURN = 250;

export interface StepStart {
  readonly runId: string;
  readonly index: number;
  readonly handoff: string | undefined;
}

export async function startStep(
  store: Store,
  { workflow, trigger }: Snapshot,
  start: StepStart,
): Promise<void> {
  const { runId, index, handoff } = start;
  const step = workflow.steps[index];
  if (step === undefined) throw new RangeError(`The workflow has no step ${index + 1}.`);
  const assignment = assignmentFor({ step, index, stepCount: workflow.steps.length, trigger, handoff });
  await createRun(store, { id: runId, agent: step.agent, approvalOwner: `run ${runId}`, ...assignment });
}

/** Brings each execution level with its run. It goes by the store alone, so it is the recovery after a restart too. */
export async function advanceExecutions(runtime: Runtime): Promise<void> {
  for (const execution of await executionsBehind(runtime.store, MOST_PER_TURN)) {
    await catchUp(runtime, execution).catch((error: unknown) =>
      runtime.log.warn({ execution: execution.id, error: loggable(error) }, "execution could not advance"),
    );
  }
}

async function catchUp(runtime: Runtime, execution: Execution): Promise<void> {
  const run = await readRun(runtime.store, currentStep(execution)?.runId ?? "");
  if (run === undefined) return;
  await commit(runtime, execution, advance(execution, { ...run, output: run.content?.output }, randomUUID()));
}

/** False if the execution has moved on since it was read. */
export function cancel(runtime: Runtime, execution: Execution, reason: string): Promise<boolean> {
  return commit(runtime, execution, { progress: stop(execution, "cancelled", reason) });
}

async function commit(
  { store, config, log }: Runtime,
  execution: Execution,
  { progress, next }: Transition,
): Promise<boolean> {
  const { id, snapshot } = execution;
  const isSaved = await store.db.transaction().execute(async (db) => {
    const transaction = { ...store, db };
    if (snapshot === undefined || !(await saveProgress(transaction, execution, progress))) return false;
    if (next) await startStep(transaction, snapshot, next);
    if (!hasEnded(progress.state)) return true;

    for (const runId of progress.steps.flatMap((step) => step.runId ?? [])) {
      await cancelRun(transaction, runId);
      await dismissApprovals(transaction, runId);
    }
    if (progress.state !== "completed") await releaseClaim(transaction, config, snapshot, "tried");
    return true;
  });
  if (isSaved && hasEnded(progress.state)) {
    log.info({ execution: id, state: progress.state, reason: progress.reason }, "execution ended");
  }
  return isSaved;
}

/** Needs no lease, since the inbox agent leaves a claimed message alone. */
export async function releaseClaim(
  store: Store,
  { inbox }: Config,
  { trigger, caseKey, claims }: Sighting,
  how: "tried" | "untried",
): Promise<void> {
  if (!claims || trigger.account !== inbox?.mailbox) return;
  const ledger = inboxLedger(store, inbox);
  const caseRecord = await ledger.caseOf(caseKey);
  const next = caseRecord && released(caseRecord, trigger, how === "tried", new Date().toISOString());
  if (next) await ledger.save(next);
}
