import { explanationOf } from "../../domain/runs/explanations.ts";
import type { Run, RunContent } from "../../domain/runs/run.ts";
import { refused } from "../../domain/tool-error.ts";
import { runCommand } from "../server/gate/command.ts";
import type { Runtime } from "../server/runtime.ts";
import { type AuditRecord, callsOfRun } from "../store/audit-reading.ts";
import { cancelRun, listRuns, type RunFilter, readRun } from "../store/runs/runs.ts";

export interface RunSummary extends Omit<Run, "attempt" | "content"> {
  readonly explanation: string | null;
}

/** The content is absent once it has been erased. */
export interface RunDetail extends RunSummary, Partial<RunContent> {
  readonly calls: readonly Pick<
    AuditRecord,
    "time" | "tool" | "mode" | "outcome" | "code" | "durationMs" | "correlationId" | "damaged"
  >[];
}

export function summaryOf({ attempt: _attempt, content: _content, ...run }: Run): RunSummary {
  return { ...run, explanation: explanationOf(run.code) };
}

export async function runList({ store }: Runtime, filter: RunFilter): Promise<RunSummary[]> {
  return (await listRuns(store, filter)).map(summaryOf);
}

export async function runById({ store }: Runtime, id: string): Promise<RunDetail> {
  const run = await readRun(store, id);
  if (run === undefined) throw refused("not_found", "There is no run with that id.");
  const records = await callsOfRun(store, id);
  const answered = new Set(
    records.filter(({ outcome }) => outcome !== "intent").map((record) => record.correlationId),
  );
  // An intent with no outcome is a write that the server died in.
  const calls = records
    .filter(({ outcome, correlationId }) => outcome !== "intent" || !answered.has(correlationId))
    .map(({ time, tool, mode, outcome, code, durationMs, correlationId, damaged }) => ({
      time,
      tool,
      mode,
      outcome,
      code,
      durationMs,
      correlationId,
      damaged,
    }));
  return { ...summaryOf(run), ...run.content, calls };
}

export async function cancel(runtime: Runtime, id: string): Promise<RunDetail> {
  await runById(runtime, id);
  return runCommand(runtime, { name: "runs cancel", writes: true, arguments: { runId: id } }, async () => {
    const isCancelled = await runtime.store.db.transaction().execute((db) => cancelRun({ db }, id));
    const run = await runById(runtime, id);
    if (!isCancelled) throw refused("conflict", `This run has already ended: it is ${run.state}.`);
    return run;
  });
}
