import {
  agentModeOf,
  effectiveMode,
  type Mode,
  type Policy,
  policyOf,
  type Ruling,
} from "../../domain/access/modes.ts";
import { actionOf } from "../../endpoints/endpoint.ts";
import { CONNECTORS } from "../../endpoints/index.ts";
import { agentsIn, servedEndpoints } from "../config/schema.ts";
import { grantsOf } from "../server/gate/permissions.ts";
import type { Runtime } from "../server/runtime.ts";

export interface PermissionTable {
  readonly connectors: readonly { readonly connector: string; readonly policy: Policy }[];
  readonly tools: readonly PermissionRow[];
}

export interface PermissionRow extends Ruling {
  readonly agent: string;
  readonly endpoint: string;
  readonly tool: string;
  readonly connector: string;
  /** The agent's own mode. `mode` is what holds once the connector's policy is applied. */
  readonly agentMode: Mode;
}

export async function permissionTable(runtime: Runtime): Promise<PermissionTable> {
  const rowsOf = async (agent: string): Promise<PermissionRow[]> => {
    const grants = await grantsOf(runtime, agent);
    const isClient = runtime.config.entra.allowedClients.includes(agent);
    return servedEndpoints(runtime.config)
      .filter(({ admits }) => isClient || admits?.runs)
      .flatMap((endpoint) =>
        endpoint.tools.map((tool) => {
          const action = actionOf(endpoint, tool);
          const row = { agent, endpoint: endpoint.name, tool: tool.name, connector: action.connector.name };
          return { ...row, agentMode: agentModeOf(action, grants), ...effectiveMode(action, grants) };
        }),
      );
  };
  const common = await grantsOf(runtime, "");
  return {
    connectors: CONNECTORS.map((connector) => ({
      connector: connector.name,
      policy: policyOf(connector, common),
    })),
    tools: (await Promise.all(agentsIn(runtime.config).map(rowsOf))).flat(),
  };
}
