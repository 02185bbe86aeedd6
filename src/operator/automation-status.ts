import { type Check, firstFailed, policyChecks } from "../../domain/workflows/checklist.ts";
import type { Workflow } from "../../domain/workflows/definition.ts";
import type { Trigger } from "../../domain/workflows/trigger.ts";
import { proveReadable } from "../jobs/workflows/mailboxes.ts";
import { currentPolicy } from "../jobs/workflows/policy.ts";
import { troubleText } from "../jobs/workflows/setback.ts";
import { runCommand } from "../server/gate/command.ts";
import type { Runtime } from "../server/runtime.ts";
import { listWorkflows } from "../store/workflows/definitions.ts";
import { type Execution, type ExecutionFilter, listExecutions } from "../store/workflows/executions.ts";
import { feedOf } from "../store/workflows/feeds.ts";
import { listOccurrences, type OccurrenceFilter, pendingCounts } from "../store/workflows/occurrences.ts";

const MOST_RETRIES_SHOWN = 20;

export interface AutomationStatus {
  readonly workflows: readonly WorkflowStatus[];
  /** One for each mailbox with an enabled workflow. */
  readonly feeds: readonly FeedStatus[];
  /** Pending occurrences whose last dispatch failed, the worst first. */
  readonly retries: readonly OccurrenceView[];
}

export interface WorkflowStatus extends Workflow {
  readonly pendingCount: number;
  /** Why an enabled workflow would skip new mail. */
  readonly fault: string | null;
}

export interface FeedStatus {
  readonly mailbox: string;
  readonly polledAt: string | null;
  /** After an error, this is the next retry. */
  readonly nextPollAt: string | null;
  readonly error: string | null;
  /** New messages that Microsoft would not give, and that are being tried again. */
  readonly unreadableCount: number;
}

export interface OccurrenceView {
  readonly id: string;
  readonly workflow: string;
  readonly createdAt: string;
  readonly reason: string | null;
  readonly nextRetryAt: string | null;
  /** Null once erased. */
  readonly trigger: Trigger | null;
}

export interface ExecutionView extends Omit<Execution, "snapshot"> {
  /** Null once erased. */
  readonly trigger: Trigger | null;
}

export async function automationStatus(runtime: Runtime): Promise<AutomationStatus> {
  const { store } = runtime;
  const [workflows, pending, policy, waiting] = await Promise.all([
    listWorkflows(store),
    pendingCounts(store),
    currentPolicy(runtime),
    recentOccurrences(runtime, { state: "pending", limit: MOST_RETRIES_SHOWN }),
  ]);
  const watched = new Set(workflows.filter(({ enabled }) => enabled).map(({ mailbox }) => mailbox));
  return {
    workflows: workflows.map((workflow) => ({
      ...workflow,
      pendingCount: pending.get(workflow.id) ?? 0,
      fault: (workflow.enabled ? firstFailed(policyChecks(workflow, policy))?.detail : undefined) ?? null,
    })),
    feeds: await Promise.all([...watched].map((mailbox) => feedStatus(runtime, mailbox))),
    retries: waiting.filter(({ nextRetryAt }) => nextRetryAt !== null),
  };
}

async function feedStatus({ store }: Runtime, mailbox: string): Promise<FeedStatus> {
  const { polledAt = null, nextPollAt = null, error = null, cursor } = (await feedOf(store, mailbox)) ?? {};
  return { mailbox, polledAt, nextPollAt, error, unreadableCount: cursor?.setAside?.changes.length ?? 0 };
}

export async function recentExecutions(
  { store }: Runtime,
  filter: ExecutionFilter,
): Promise<ExecutionView[]> {
  const executions = await listExecutions(store, filter);
  return executions.map(({ snapshot, ...execution }) => ({
    ...execution,
    trigger: snapshot?.trigger ?? null,
  }));
}

/** Matching mail that has no execution: not yet, or never. */
export async function recentOccurrences(
  { store }: Runtime,
  filter: OccurrenceFilter,
): Promise<OccurrenceView[]> {
  const occurrences = await listOccurrences(store, filter);
  return occurrences.map(({ id, workflow, createdAt, reason, failures, nextAttemptAt, sighting }) => ({
    id,
    workflow,
    createdAt,
    reason,
    nextRetryAt: failures > 0 ? nextAttemptAt : null,
    trigger: sighting?.trigger ?? null,
  }));
}

export interface Checklist {
  /** Whether it would work if it were enabled. The last two checks, of what has happened so far, do not count. */
  readonly isReady: boolean;
  readonly checks: readonly Check[];
}

/** Asks Microsoft now. An editor can pass a draft that has not been saved. */
export async function checklistFor(
  runtime: Runtime,
  workflow: Pick<Workflow, "mailbox" | "steps"> & Partial<Pick<Workflow, "id" | "enabled">>,
): Promise<Checklist> {
  const { id, mailbox, enabled = false } = workflow;
  const policy = await currentPolicy(runtime);
  const live = policy.mailboxes.includes(mailbox) ? await connectionChecks(runtime, mailbox) : [];
  const required = [...live, ...policyChecks(workflow, policy)];
  const [latest] = id === undefined ? [] : await listExecutions(runtime.store, { workflowId: id, limit: 1 });
  const history = [
    {
      name: "enabled",
      passed: enabled,
      detail: enabled ? "The workflow is enabled." : "Enable the workflow.",
    },
    {
      name: "test_message",
      passed: latest !== undefined && latest.state !== "failed",
      detail: latest
        ? `The latest execution is ${latest.state}${latest.reason ? ` (${latest.reason})` : ""}.`
        : `Once it is enabled, send a new matching message to ${mailbox}.`,
    },
  ];
  return { isReady: firstFailed(required) === undefined, checks: [...required, ...history] };
}

function connectionChecks(runtime: Runtime, mailbox: string): Promise<Check[]> {
  const tried = (name: string, attempt: Promise<unknown>, success: string): Promise<Check> =>
    attempt.then(
      () => ({ name, passed: true, detail: success }),
      (error: unknown) => ({ name, passed: false, detail: troubleText(error) }),
    );
  const failureIn = (checks: Check[]): string | undefined => firstFailed(checks) && "check_failed";
  const command = { name: "automations check", writes: false, asMailboxOperator: true, failureIn };
  return runCommand(runtime, command, async (session) => {
    const token = session.tokens.tokenFor(runtime.config.microsoft.graphUrl);
    const connected = await tried("connected", token, "The server can sign in to Microsoft 365.");
    if (!connected.passed) return [connected];
    return [
      connected,
      await tried("mailbox_readable", proveReadable(runtime, mailbox, session), `${mailbox} can be read.`),
    ];
  });
}
