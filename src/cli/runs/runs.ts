import { cancel as cancelById, type RunSummary, runById, runList } from "../../operator/runs.ts";
import type { RunFilter } from "../../store/runs/runs.ts";
import { type ReportOptions, withRuntime } from "../options.ts";
import { described, print, printJson, table } from "../output.ts";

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
  const run = await withRuntime(options, (runtime) => cancelById(runtime, id));
  await (options.json ? printJson(run) : print("The run is cancelled."));
}

/** Each code is explained once, under the table. */
export async function runTable(runs: readonly RunSummary[]): Promise<string> {
  const rows = runs.map(({ id, agent, state, code, createdAt }) => [id, agent, state, code, createdAt]);
  const notes = new Set(
    runs.filter(({ code }) => code !== null).map(({ code, explanation }) => `${code}: ${explanation}`),
  );
  return [await table(["Id", "Agent", "State", "Code", "Created"], rows), ...notes].join("\n");
}
