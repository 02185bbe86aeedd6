import { readFile } from "node:fs/promises";
import type { Workflow } from "../../../domain/workflows/definition.ts";
import { workflowDocument } from "../../config/workflow.ts";
import { parseYaml } from "../../config/yaml.ts";
import { applyWorkflow, cancelExecution, deleteWorkflow, setEnabled } from "../../operator/automations.ts";
import { messageOf, Problem } from "../../problem.ts";
import { type ReportOptions, withRuntime } from "../options.ts";
import { print, printJson } from "../output.ts";

export async function apply(file: string, options: ReportOptions): Promise<void> {
  const text = await readFile(file, "utf8").catch((error: unknown) => {
    throw new Problem(`Cannot read the workflow: ${messageOf(error)}`);
  });
  const document = parseYaml({ text, file, what: "workflow" }, workflowDocument);
  await report(await withRuntime(options, (runtime) => applyWorkflow(runtime, document)), options);
}

export async function toggle(name: string, enabled: boolean, options: ReportOptions): Promise<void> {
  await report(await withRuntime(options, (runtime) => setEnabled(runtime, name, enabled)), options);
}

export async function remove(name: string, options: ReportOptions): Promise<void> {
  const { tooLate } = await withRuntime(options, (runtime) => deleteWorkflow(runtime, name));
  if (options.json) return printJson({ deleted: name, tooLate: tooLate.length > 0 ? tooLate : undefined });
  await print("The workflow is deleted.");
  for (const id of tooLate)
    await print(`It was too late to cancel ${id}: its reply had been handed to Exchange.`);
}

export async function cancel(id: string, options: ReportOptions): Promise<void> {
  await withRuntime(options, (runtime) => cancelExecution(runtime, id));
  await (options.json ? printJson({ cancelled: id }) : print("The execution is cancelled."));
}

function report(workflow: Workflow, { json }: ReportOptions): Promise<void> {
  const { name, version, enabled, listeningSince } = workflow;
  const state = enabled ? `enabled for mail received from ${listeningSince} on` : "disabled";
  return json ? printJson(workflow) : print(`${name} is at version ${version}, and ${state}.`);
}
