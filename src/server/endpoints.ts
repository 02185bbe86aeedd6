import type { Endpoint, PortSets } from "../../endpoints/endpoint.ts";
import { servedEndpoints, settingsOf } from "../config/schema.ts";
import { graph, sharePointSite } from "../microsoft/service.ts";
import { Problem } from "../problem.ts";
import { type Gate, openGate, type PortsFor } from "./gate/dispatcher.ts";
import { rateLimit } from "./gate/rate-limit.ts";
import { contractPorts } from "./ports/contracts.ts";
import { agentPorts } from "./ports/inbox.ts";
import type { Runtime } from "./runtime.ts";

/** One gate for each endpoint that is switched on. A caller's rate limit covers them all together. */
export function openGates(runtime: Runtime): Gate[] {
  const limit = rateLimit(runtime.config.limits.callsPerMinute);
  return servedEndpoints(runtime.config).map((endpoint) => gateOf(runtime, endpoint, limit));
}

export function gateOf(
  runtime: Runtime,
  endpoint: Endpoint,
  limit = rateLimit(runtime.config.limits.callsPerMinute),
): Gate {
  const portsFor = PORT_SETS[endpoint.ports](runtime, endpoint);
  if (!portsFor) throw new Problem(`The configuration has no "${endpoint.ports}" section.`);
  return openGate(runtime, endpoint, portsFor, limit);
}

const PORT_SETS: {
  [Name in keyof PortSets]: (runtime: Runtime, endpoint: Endpoint) => PortsFor<PortSets[Name]> | undefined;
} = {
  contracts: (runtime) => runtime.config.contracts && contractPorts(runtime, runtime.config.contracts),
  inbox: (runtime) => runtime.config.inbox && agentPorts(runtime, runtime.config.inbox),
  microsoft:
    ({ config, network }, endpoint) =>
    (session) => ({
      callerId: session.callerId,
      settings: settingsOf(config, endpoint),
      graph: graph(network, session, config.microsoft.graphUrl),
      site: (siteUrl) => sharePointSite(network, session, siteUrl),
      recordWrite: (itemId) => void session.written.push(itemId),
    }),
};
