import type { Mode, Policy } from "../../../domain/access/modes.ts";
import { setMode, setPolicy } from "../../operator/access.ts";
import { permissionTable } from "../../operator/permission-table.ts";
import { type ConfigOptions, type ReportOptions, withRuntime } from "../options.ts";
import { print, printJson, table } from "../output.ts";

export async function list(options: ReportOptions): Promise<void> {
  const permissions = await withRuntime(options, permissionTable);
  if (options.json) return printJson(permissions);
  const policies = permissions.connectors.map(({ connector, policy }) => [connector, policy]);
  const modes = permissions.tools.map((row) => [row.agent, row.endpoint, row.tool, row.mode, row.decidedBy]);
  await print(await table(["Connector", "Policy"], policies));
  await print(await table(["Agent", "Endpoint", "Tool", "Mode", "Decided by"], modes));
}

export async function set(
  name: string,
  tool: string,
  mode: Mode | "default",
  options: ConfigOptions,
): Promise<void> {
  const agent = name.toLowerCase();
  const { tools } = await withRuntime(options, async (runtime) => {
    await setMode(runtime, agent, tool, mode === "default" ? undefined : mode);
    return permissionTable(runtime);
  });
  for (const row of tools.filter((candidate) => candidate.agent === agent && candidate.tool === tool)) {
    await print(`${tool} on ${row.endpoint} is now ${row.mode}, decided by the ${row.decidedBy}.`);
  }
}

export async function connector(
  name: string,
  policy: Policy | "default",
  options: ConfigOptions,
): Promise<void> {
  const { connectors } = await withRuntime(options, async (runtime) => {
    await setPolicy(runtime, name, policy === "default" ? undefined : policy);
    return permissionTable(runtime);
  });
  await print(`The ${name} connector is now ${connectors.find((row) => row.connector === name)?.policy}.`);
}
