import { counted } from "../../../domain/contracts/typed-text.ts";
import {
  cancelRun,
  type QueueStatus,
  queueStatus,
  type RunSummary,
  retryAll,
  retry as retryOne,
  runById,
  runList,
} from "../../operator/jobs.ts";
import { Problem } from "../../problem.ts";
import type { RunFilter } from "../../store/jobs/runs.ts";
import { type ReportOptions, withRuntime } from "../options.ts";
import { described, print, printable, printJson, table } from "../output.ts";

export async function list(options: ReportOptions & RunFilter): Promise<void> {
  const runs = await withRuntime(options, (runtime) => runList(runtime, options));
  if (options.json) return printJson(runs);
  await print(runs.length === 0 ? "No runs." : await runTable(runs));
  if (runs.length === options.limit)
    await print(`These are the newest ${options.limit}. --limit shows more.`);
}

export async function show(id: string, options: ReportOptions): Promise<void> {
  const run = await withRuntime(options, (runtime) => runById(runtime, id));
  if (options.json) return printJson(run);
  const { calls, prompt: _isLongAndInTheJson, ...facts } = run;
  await print(await described(facts));
  const rows = calls.map((call) => [
    call.time,
    call.tool,
    call.mode,
    call.damaged ? `${call.outcome} (damaged record)` : call.outcome,
    call.code,
    call.correlationId,
  ]);
  await print(
    calls.length === 0
      ? "No calls."
      : await table(["Time", "Tool", "Mode", "Outcome", "Code", "Correlation id"], rows),
  );
}

export async function cancel(id: string, options: ReportOptions): Promise<void> {
  const run = await withRuntime(options, (runtime) => cancelRun(runtime, id));
  await (options.json ? printJson(run) : print("The run is cancelled."));
}

export async function status(options: ReportOptions): Promise<void> {
  const queue = await withRuntime(options, queueStatus);
  if (queue.faults.length > 0) process.exitCode = 1;
  if (options.json) return printJson(queue);
  await print(`Jobs: ${queue.queued} queued, ${queue.started} started, ${queue.failed} failed.`);
  await printWaiting(queue);
}

/** Prints nothing if no job is held up. */
export async function printWaiting({ faults, overBudget }: QueueStatus): Promise<void> {
  for (const { code, explanation, cause, jobCount, runId } of faults) {
    await print(`Fault ${code} has held up ${counted(jobCount, "job", "jobs")}: ${explanation}`);
    if (cause) await print(`  Cause: ${printable(cause)}`);
    if (runId) await print(`  Details: gatehouse runs show ${runId}`);
  }
  if (overBudget > 0)
    await print(
      `Strangers' jobs that wait because they are over the limits in automation.strangers: ${overBudget}.`,
    );
}

export async function retry(
  id: string | undefined,
  options: ReportOptions & { readonly all?: true },
): Promise<void> {
  if ((id === undefined) !== (options.all === true)) throw new Problem("Give either an id or --all.");
  const result = await withRuntime(options, (runtime) =>
    id === undefined ? retryAll(runtime) : retryOne(runtime, id),
  );
  await (options.json ? printJson(result) : print(`Jobs queued again: ${result.retried}.`));
}

/** Each code is explained once, under the table. */
export async function runTable(runs: readonly RunSummary[]): Promise<string> {
  const rows = runs.map(({ id, agent, state, code, createdAt }) => [id, agent, state, code, createdAt]);
  const notes = new Set(
    runs.filter(({ code }) => code !== null).map(({ code, explanation }) => `${code}: ${explanation}`),
  );
  return [await table(["Id", "Agent", "State", "Code", "Created"], rows), ...notes].join("\n");
}
