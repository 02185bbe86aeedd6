import { calendar } from "../../endpoints/calendar/index.ts";
import { contractOversight } from "../../endpoints/contract-oversight/index.ts";
import { inboxAgent } from "../../endpoints/inbox-agent/index.ts";
import type { Endpoint } from "../../endpoints/tool.ts";
import { isServed } from "../config/schema.ts";
import { type Gate, type GateParts, openGate } from "./gate/gate.ts";
import { rateLimit } from "./gate/rate-limit.ts";
import { contractPorts } from "./ports/contracts.ts";
import { agentPorts } from "./ports/mail.ts";
import type { Runtime } from "./runtime.ts";

/** One gate for each endpoint that the configuration turns on. A caller's rate limit spans them all. */
export function openGates(runtime: Runtime): Gate[] {
  const { contracts, inbox, limits } = runtime.config;
  const gates: Gate[] = [];
  const limit = rateLimit(limits.callsPerMinute);
  const open = <Ports>(endpoint: Endpoint<Ports>, portsFor: GateParts<Ports>["portsFor"]): void => {
    gates.push(openGate(runtime, { endpoint, portsFor, rateLimit: limit }));
  };

  if (contracts) {
    for (const endpoint of [calendar, contractOversight]) {
      if (isServed(runtime.config, endpoint.name)) open(endpoint, contractPorts(runtime, contracts));
    }
  }

  if (inbox) open(inboxAgent, agentPorts(runtime, inbox));
  return gates;
}
