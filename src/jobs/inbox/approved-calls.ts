import { LRUCache } from "lru-cache";
import { INBOX_AGENT } from "../../../domain/runs/run.ts";
import { isTransient } from "../../../domain/runs/verdict.ts";
import { SignInNeeded } from "../../server/auth/challenge.ts";
import { runCaller } from "../../server/auth/run-token.ts";
import { dismissApproval, listApprovals } from "../../store/access/approvals.ts";
import { takeLease } from "../../store/leases.ts";
import { readRun } from "../../store/runs/runs.ts";
import type { Host } from "../host.ts";
import type { Job } from "../jobs.ts";

/** After an outage stopped an approved call before it began. */
const TRY_AGAIN_MS = 60_000;

export function approvedCallsJob(host: Host): Job {
  const tried = new LRUCache<string, true>({ max: 1_000, ttl: TRY_AGAIN_MS });
  return {
    name: "approved calls",
    everyMs: 1_000,
    run: (stopping) => makeApprovedCalls(host, stopping, tried),
  };
}

/**
 * Makes the calls that inbox runs asked for and an operator has since approved. An approved read is left for the
 * next run, since only an agent has any use for its result.
 */
export async function makeApprovedCalls(
  host: Host,
  stopping: AbortSignal,
  tried?: LRUCache<string, true>,
): Promise<void> {
  const { store } = host.runtime;
  const approved = await listApprovals(store, { state: "approved", agent: INBOX_AGENT });
  for (const { id, plan } of approved.toReversed()) {
    if (stopping.aborted) return;
    if (plan === null || tried?.has(id)) continue;
    // A second replica making the same call would find the approval spent, and ask for another.
    const lease = await takeLease(store, { name: `approved ${id}`, onLost: () => {} });
    if (lease === undefined) continue;
    tried?.set(id, true);
    await makeCall(host, id).finally(lease.release);
  }
}

async function makeCall({ runtime, gate }: Host, id: string): Promise<void> {
  const { store, unattended } = runtime;
  const [approval] = await listApprovals(store, { id, state: "approved" });
  const run = approval?.runId ? await readRun(store, approval.runId) : undefined;
  if (approval === undefined || run === undefined) return;
  const caller = runCaller(await unattended.prove(), { ...run, attempt: null });
  const { toolError } = await gate.call(caller, { name: approval.tool, arguments: approval.arguments });
  if (!toolError || !(isTransient(toolError) || toolError instanceof SignInNeeded))
    await dismissApproval(store, id);
}
