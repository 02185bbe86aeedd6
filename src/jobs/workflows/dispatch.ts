import type { LimitFunction } from "p-limit";
import type { Workflow } from "../../../domain/workflows/definition.ts";
import { begin } from "../../../domain/workflows/execution.ts";
import { reasonToSkip, type Sighting } from "../../../domain/workflows/occurrence.ts";
import { loggable } from "../../monitoring/log.ts";
import type { Runtime } from "../../server/runtime.ts";
import { holdVersion, listWorkflows } from "../../store/workflows/definitions.ts";
import { addExecution } from "../../store/workflows/executions.ts";
import {
  dueOccurrences,
  type Mailboxes,
  markDispatched,
  markSkipped,
  type Occurrence,
  postpone,
} from "../../store/workflows/occurrences.ts";
import { asMailboxOperator } from "../session.ts";
import { proveReadable } from "./mailboxes.ts";
import { currentPolicy } from "./policy.ts";
import { setbackAfter } from "./setback.ts";
import { releaseClaim, startStep } from "./steps.ts";

const MOST_PER_TURN = 250;

/**
 * Turns the occurrences that are due into executions. What an operator has changed here skips one for good; trouble
 * with Microsoft or the store leaves it pending, to be tried again.
 */
export async function dispatchDue(
  runtime: Runtime,
  mailboxes: Mailboxes,
  limit: LimitFunction,
  stopping: AbortSignal,
): Promise<void> {
  const { store, log } = runtime;
  const due = await dueOccurrences(store, mailboxes, MOST_PER_TURN);
  if (due.length === 0) return;

  // Microsoft is asked once a turn, and first: it can take long, and the policy must be fresh at the dispatch.
  const reachable =
    "only" in mailboxes
      ? asMailboxOperator(runtime, stopping, (session) => proveReadable(runtime, mailboxes.only, session))
      : Promise.resolve();
  await Promise.allSettled([reachable]);
  const workflows = new Map((await listWorkflows(store)).map((workflow) => [workflow.id, workflow]));
  const policy = await currentPolicy(runtime);

  async function settle(occurrence: Occurrence): Promise<void> {
    const { sighting, workflowId } = occurrence;
    const workflow = workflows.get(workflowId);
    if (workflow === undefined || sighting === undefined)
      return skip(runtime, occurrence, "workflow_deleted");
    const reason = reasonToSkip(workflow, sighting, policy);
    if (reason !== undefined) return skip(runtime, occurrence, reason);
    await reachable;
    await dispatch(runtime, occurrence, workflow, sighting);
  }

  await limit.map(due, async (occurrence) => {
    if (stopping.aborted) return;
    await settle(occurrence).catch(async (error: unknown) => {
      log.warn({ occurrence: occurrence.id, error: loggable(error) }, "dispatch failed");
      await postpone(store, occurrence.id, setbackAfter(error, occurrence.failures));
    });
  });
}

export async function skip(
  { store, config }: Runtime,
  { id, sighting }: Occurrence,
  reason: string,
): Promise<void> {
  await store.db.transaction().execute(async (db) => {
    const transaction = { ...store, db };
    const isSkipped = await markSkipped(transaction, id, reason);
    if (isSkipped && sighting) await releaseClaim(transaction, config, sighting, "untried");
  });
}

async function dispatch(
  { store }: Runtime,
  occurrence: Occurrence,
  workflow: Workflow,
  sighting: Sighting,
): Promise<void> {
  const { id, runId } = occurrence;
  const snapshot = { ...sighting, workflow };
  await store.db.transaction().execute(async (db) => {
    const transaction = { ...store, db };
    // After an edit the occurrence stays pending, and the next turn judges it by the new version.
    if (!(await holdVersion(transaction, workflow)) || !(await markDispatched(transaction, id))) return;
    await addExecution(transaction, occurrence, snapshot, begin(workflow.steps, runId));
    await startStep(transaction, snapshot, { runId, index: 0, handoff: undefined });
  });
}
