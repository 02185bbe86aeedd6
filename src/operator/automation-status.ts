import { sumOf } from "../../domain/contracts/grouping.ts";
import { type Progress, progressOf } from "../../domain/runs/job.ts";
import type { RunState } from "../../domain/runs/run.ts";
import { type Check, policyChecks, skippingCheck } from "../../domain/workflows/checklist.ts";
import type { Workflow } from "../../domain/workflows/definition.ts";
import type { Trigger } from "../../domain/workflows/trigger.ts";
import { currentPolicy, errorText, proveReadable } from "../jobs/mailboxes.ts";
import { runCommand } from "../server/gate/command.ts";
import type { Runtime } from "../server/runtime.ts";
import { listJobs, OPEN_JOBS } from "../store/jobs/jobs.ts";
import { openJobCounts } from "../store/jobs/queue.ts";
import { runsOfJobs } from "../store/jobs/runs.ts";
import { listWorkflows } from "../store/workflows/definitions.ts";
import { feedOf } from "../store/workflows/feeds.ts";
import { type QueueStatus, queueStatus } from "./jobs.ts";

const MOST_RETRIES_SHOWN = 20;

export interface AutomationStatus {
  readonly workflows: readonly WorkflowStatus[];
  /** One for each mailbox with an enabled workflow. */
  readonly feeds: readonly FeedStatus[];
  /** Queued mail that could not start, the longest delayed first. */
  readonly retries: readonly OccurrenceView[];
  readonly queue: QueueStatus;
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

/** A workflow's job that has not started: not yet, or never. */
export interface OccurrenceView {
  readonly id: string;
  readonly workflow: string | null;
  readonly createdAt: string;
  readonly reason: string | null;
  readonly nextRetryAt: string | null;
  /** Null once erased. */
  readonly trigger: Trigger | null;
}

/** A workflow's job that has started. */
export interface ExecutionView extends Progress {
  readonly id: string;
  readonly workflow: string | null;
  readonly version: number | null;
  /** A code for why it waits, or why it ended other than completed. */
  readonly reason: string | null;
  readonly createdAt: string;
  readonly endedAt: string | null;
  /** Null once erased. */
  readonly trigger: Trigger | null;
}

export async function automationStatus(runtime: Runtime): Promise<AutomationStatus> {
  const { store } = runtime;
  const [workflows, groups, policy, waiting] = await Promise.all([
    listWorkflows(store),
    openJobCounts(store),
    currentPolicy(runtime),
    recentOccurrences(runtime, { state: "pending", limit: MOST_RETRIES_SHOWN }),
  ]);
  const watched = new Set(workflows.filter(({ enabled }) => enabled).map(({ mailbox }) => mailbox));
  return {
    workflows: workflows.map((workflow) => ({
      ...workflow,
      pendingCount: sumOf(groups, ({ state, workflowId, count }) =>
        state === "queued" && workflowId === workflow.id ? count : 0,
      ),
      fault: (workflow.enabled ? skippingCheck(workflow, policy)?.detail : undefined) ?? null,
    })),
    feeds: await Promise.all([...watched].map((mailbox) => feedStatus(runtime, mailbox))),
    retries: waiting.filter(({ nextRetryAt }) => nextRetryAt !== null),
    queue: await queueStatus(runtime),
  };
}

async function feedStatus({ store }: Runtime, mailbox: string): Promise<FeedStatus> {
  const { polledAt = null, nextPollAt = null, error = null, cursor } = (await feedOf(store, mailbox)) ?? {};
  return { mailbox, polledAt, nextPollAt, error, unreadableCount: cursor?.setAside?.changes.length ?? 0 };
}

export interface ExecutionFilter {
  readonly workflow?: string | undefined;
  readonly workflowId?: string;
  readonly state?: RunState | undefined;
  readonly limit?: number;
}

/** Newest first. */
export async function recentExecutions(
  { store }: Pick<Runtime, "store">,
  filter: ExecutionFilter,
): Promise<ExecutionView[]> {
  const { state, limit, ...whose } = filter;
  const isEnding = state === "completed" || state === "failed" || state === "cancelled";
  // The state of an open one comes from its runs, so all of those are read.
  const which = state && !isEnding ? { states: OPEN_JOBS } : { states: state && [state], limit };
  const jobs = await listJobs(store, { kind: "workflow", isExecution: true, ...whose, ...which });
  const runs = await runsOfJobs(
    store,
    jobs.map(({ id }) => id),
  );
  const executions = jobs.map((job) => {
    const { id, workflow, version, reason, startedAt, createdAt, endedAt, content } = job;
    const progress = progressOf(
      job,
      runs.filter(({ jobId }) => jobId === id),
    );
    const times = { createdAt: startedAt ?? createdAt, endedAt };
    return { id, workflow, version, reason, ...progress, ...times, trigger: content?.trigger ?? null };
  });
  return executions.filter((each) => state === undefined || each.state === state).slice(0, limit);
}

export async function recentOccurrences(
  { store }: Runtime,
  {
    state,
    ...filter
  }: { readonly state: "pending" | "skipped"; readonly workflow?: string; readonly limit?: number },
): Promise<OccurrenceView[]> {
  const states = [state === "pending" ? "queued" : state] as const;
  const jobs = await listJobs(store, { kind: "workflow", isExecution: false, states, ...filter });
  return jobs.map(({ id, workflow, createdAt, reason, error, delays, dueAt, content }) => ({
    id,
    workflow,
    createdAt,
    reason: error ?? reason,
    nextRetryAt: delays > 0 ? dueAt : null,
    trigger: content?.trigger ?? null,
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
  const [latest] = id === undefined ? [] : await recentExecutions(runtime, { workflowId: id, limit: 1 });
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
  return { isReady: required.every(({ passed }) => passed), checks: [...required, ...history] };
}

function connectionChecks(runtime: Runtime, mailbox: string): Promise<Check[]> {
  const tried = (name: string, attempt: Promise<unknown>, success: string): Promise<Check> =>
    attempt.then(
      () => ({ name, passed: true, detail: success }),
      (error: unknown) => ({ name, passed: false, detail: errorText(error) }),
    );
  const failureIn = (checks: Check[]): string | undefined =>
    checks.every(({ passed }) => passed) ? undefined : "check_failed";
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
