import {
  agentModeOf,
  effectiveMode,
  type Mode,
  type Policy,
  policyOf,
  type Ruling,
} from "../../domain/access/modes.ts";
import { INBOX_AGENT } from "../../domain/runs/run.ts";
import { refused } from "../../domain/tool-error.ts";
import { actionOf } from "../../endpoints/endpoint.ts";
import { CONNECTORS, ENDPOINTS } from "../../endpoints/index.ts";
import { agentsIn, servedEndpoints } from "../config/schema.ts";
import { runCommand } from "../server/gate/command.ts";
import { grantsOf } from "../server/gate/permissions.ts";
import type { Runtime } from "../server/runtime.ts";
import { type Approval, decideApproval, listApprovals } from "../store/access/approvals.ts";
import { storedGrants, storeMode, storePolicy } from "../store/access/permissions.ts";

export interface ConnectorRow {
  readonly connector: string;
  readonly description: string;
  readonly policy: Policy;
  /** Whether an operator has set it, so that the configuration no longer decides. */
  readonly isOverridden: boolean;
}

export interface ToolRow extends Ruling, Pick<ConnectorRow, "connector" | "isOverridden"> {
  readonly agent: string;
  readonly endpoint: string;
  readonly tool: string;
  readonly title: string;
  readonly writes: boolean;
  /** The agent's own mode. `mode` is the result once the connector's policy is applied. */
  readonly agentMode: Mode;
}

export interface AgentTable {
  readonly name: string;
  readonly kind: "client" | "schedule" | "workflow";
  readonly isEnabled: boolean;
  readonly mailboxes: readonly string[];
  readonly tools: readonly ToolRow[];
}

export function toolTitle(name: string): string {
  return ENDPOINTS.flatMap(({ tools }) => tools).find((tool) => tool.name === name)?.title ?? name;
}

async function connectorRows(runtime: Runtime): Promise<ConnectorRow[]> {
  const [grants, stored] = await Promise.all([grantsOf(runtime, ""), storedGrants(runtime.store, "")]);
  return CONNECTORS.map((connector) => ({
    connector: connector.name,
    description: connector.description,
    policy: policyOf(connector, grants),
    isOverridden: connector.name in stored.connectors,
  }));
}

async function toolRows(runtime: Runtime, agent: string): Promise<ToolRow[]> {
  const [grants, stored] = await Promise.all([grantsOf(runtime, agent), storedGrants(runtime.store, agent)]);
  const isClient = runtime.config.entra.allowedClients.includes(agent);
  const usable = servedEndpoints(runtime.config).filter(({ admits }) => isClient || admits?.runs);
  return usable.flatMap((endpoint) =>
    endpoint.tools.map((tool) => {
      const action = actionOf(endpoint, tool);
      return {
        agent,
        endpoint: endpoint.name,
        tool: tool.name,
        title: tool.title,
        connector: action.connector.name,
        writes: action.writes,
        agentMode: agentModeOf(action, grants),
        isOverridden: tool.name in stored.tools,
        ...effectiveMode(action, grants),
      };
    }),
  );
}

export async function agentTables(
  runtime: Runtime,
): Promise<{ connectors: ConnectorRow[]; agents: AgentTable[] }> {
  const tableOf = async (name: string): Promise<AgentTable> => {
    const own = runtime.config.automation.agents.get(name);
    const kind = own ? "workflow" : name === INBOX_AGENT ? "schedule" : "client";
    const { enabled: isEnabled = true, mailboxes = [] } = own ?? {};
    return { name, kind, isEnabled, mailboxes, tools: await toolRows(runtime, name) };
  };
  const agents = await Promise.all(agentsIn(runtime.config).map(tableOf));
  return { connectors: await connectorRows(runtime), agents };
}

export async function permissionTable(
  runtime: Runtime,
): Promise<{ connectors: ConnectorRow[]; tools: ToolRow[] }> {
  const { connectors, agents } = await agentTables(runtime);
  return { connectors, tools: agents.flatMap(({ tools }) => tools) };
}

/** With no mode, the configuration decides again. Returns the tool's row on each endpoint that has it. */
export async function setMode(
  runtime: Runtime,
  agent: string,
  tool: string,
  mode?: Mode,
): Promise<ToolRow[]> {
  const agents = agentsIn(runtime.config);
  if (!agents.includes(agent))
    throw refused("not_found", `There is no such agent. The agents are ${agents.join(", ")}.`);
  const rows = async (): Promise<ToolRow[]> =>
    (await toolRows(runtime, agent)).filter((row) => row.tool === tool);
  if ((await rows()).length === 0) {
    throw refused("not_found", `There is no such tool for ${agent}. See "gatehouse permissions list".`);
  }
  const audited = { agent, tool, mode: mode ?? "default" };
  await runCommand(runtime, { name: "permissions set", writes: true, arguments: audited }, () =>
    storeMode(runtime.store, agent, tool, mode),
  );
  return rows();
}

/** With no policy, the configuration decides again. */
export async function setPolicy(
  runtime: Runtime,
  connector: string,
  policy?: Policy,
): Promise<ConnectorRow | undefined> {
  const audited = { connector, policy: policy ?? "default" };
  await runCommand(runtime, { name: "permissions connector", writes: true, arguments: audited }, () =>
    storePolicy(runtime.store, connector, policy),
  );
  return (await connectorRows(runtime)).find((row) => row.connector === connector);
}

export async function approvalById({ store }: Runtime, id: string): Promise<Approval> {
  const [approval] = await listApprovals(store, { id });
  if (approval === undefined) throw refused("not_found", "There is no approval with that id.");
  return approval;
}

export async function decide(runtime: Runtime, id: string, decision: "approve" | "deny"): Promise<Approval> {
  await approvalById(runtime, id);
  const command = { name: `approvals ${decision}`, writes: true, arguments: { approvalId: id } };
  return runCommand(runtime, command, async ({ callerId }) => {
    const isDecided = await decideApproval(
      runtime.store,
      id,
      decision === "approve" ? "approved" : "denied",
      callerId,
    );
    const approval = await approvalById(runtime, id);
    if (!isDecided) throw refused("conflict", `This approval is no longer pending: it is ${approval.state}.`);
    return approval;
  });
}
