import {
  agentModeOf,
  CONNECTORS,
  type Connector,
  effectiveMode,
  type Mode,
  type Policy,
  policyOf,
  type Ruling,
} from "../../domain/access/modes.ts";
import { ENDPOINTS } from "../../endpoints/index.ts";
import { actionOf, type EndpointName } from "../../endpoints/tool.ts";
import { agentsIn, isServed } from "../config/schema.ts";
import { grantsOf } from "../server/gate/permissions.ts";
import type { Runtime } from "../server/runtime.ts";

export interface PermissionTable {
  readonly connectors: readonly { readonly connector: Connector; readonly policy: Policy }[];
  readonly tools: readonly PermissionRow[];
}

export interface PermissionRow extends Ruling {
  readonly agent: string;
  readonly endpoint: EndpointName;
  readonly tool: string;
  readonly connector: Connector;
  /** The agent's own mode. `mode` is what holds once the connector's policy is applied. */
  readonly agentMode: Mode;
}

export async function permissionTable(runtime: Runtime): Promise<PermissionTable> {
  const rowsOf = async (agent: string): Promise<PermissionRow[]> => {
    const grants = await grantsOf(runtime, agent);
    // An agent that the server runs can reach the inbox endpoint only.
    const isClient = runtime.config.entra.allowedClients.includes(agent);
    const reachable = ENDPOINTS.filter(({ name }) => isClient || name === "inbox-agent");
    return reachable
      .filter(({ name }) => isServed(runtime.config, name))
      .flatMap((endpoint) =>
        endpoint.tools.map((tool) => {
          const action = actionOf(endpoint, tool);
          const row = { agent, endpoint: endpoint.name, tool: tool.name, connector: action.connector };
          return { ...row, agentMode: agentModeOf(action, grants), ...effectiveMode(action, grants) };
        }),
      );
  };
  const common = await grantsOf(runtime, "");
  return {
    connectors: CONNECTORS.map((connector) => ({ connector, policy: policyOf(connector, common) })),
    tools: (await Promise.all(agentsIn(runtime.config).map(rowsOf))).flat(),
  };
}
