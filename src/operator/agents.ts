import { INBOX_AGENT } from "../../domain/runs/run.ts";
import { CONNECTORS, ENDPOINTS } from "../../endpoints/index.ts";
import { agentsIn, type Config } from "../config/schema.ts";
import type { Runtime } from "../server/runtime.ts";
import { storedGrants } from "../store/access/permissions.ts";
import { type PermissionRow, type PermissionTable, permissionTable } from "./permission-table.ts";

const TOOLS = new Map(ENDPOINTS.flatMap(({ tools }) => tools).map((tool) => [tool.name, tool]));

/** Whether an operator has set it, so that the configuration no longer decides. */
interface Overridable {
  readonly isOverridden: boolean;
}

export interface AgentTable {
  readonly name: string;
  readonly kind: "client" | "schedule" | "workflow";
  readonly isEnabled: boolean;
  readonly mailboxes: readonly string[];
  readonly tools: readonly (PermissionRow &
    Overridable & { readonly title: string; readonly writes: boolean })[];
}

export interface AgentTables {
  readonly connectors: readonly (PermissionTable["connectors"][number] &
    Overridable & { readonly description?: string })[];
  readonly agents: readonly AgentTable[];
}

export function toolTitle(name: string): string {
  return TOOLS.get(name)?.title ?? name;
}

/** The permission table, agent by agent. */
export async function agentTables(runtime: Runtime): Promise<AgentTables> {
  const { config, store } = runtime;
  const [{ connectors, tools }, common] = await Promise.all([
    permissionTable(runtime),
    storedGrants(store, ""),
  ]);
  const tableOf = async (name: string): Promise<AgentTable> => {
    const stored = await storedGrants(store, name);
    const rows = tools
      .filter(({ agent }) => agent === name)
      .map((row) => ({
        ...row,
        title: toolTitle(row.tool),
        writes: TOOLS.get(row.tool)?.write !== undefined,
        isOverridden: row.tool in stored.tools,
      }));
    const { enabled = true, mailboxes = [] } = config.automation.agents.get(name) ?? {};
    return { name, kind: kindOf(name, config), isEnabled: enabled, mailboxes, tools: rows };
  };
  return {
    connectors: connectors.map((row) => ({
      ...row,
      description: CONNECTORS.find(({ name }) => name === row.connector)?.description,
      isOverridden: row.connector in common.connectors,
    })),
    agents: await Promise.all(agentsIn(config).map(tableOf)),
  };
}

function kindOf(name: string, { automation }: Config): AgentTable["kind"] {
  if (name === INBOX_AGENT) return "schedule";
  return automation.agents.has(name) ? "workflow" : "client";
}
