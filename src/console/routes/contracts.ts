import { z } from "zod";
import {
  type ContractUsage,
  contractViews,
  type Portfolio,
} from "../../../endpoints/contract-oversight/views.ts";
import type { ContractsConfig } from "../../config/contracts.ts";
import { openGate, type ToolCall } from "../../server/gate/gate.ts";
import { rateLimit } from "../../server/gate/rate-limit.ts";
import { contractPorts } from "../../server/ports/contracts.ts";
import type { Runtime } from "../../server/runtime.ts";
import { BY_ID, route, type Visit } from "../route.ts";

/** Open to anyone who signs in. The gate reads as that person, and the rules of visibility decide the rest. */
// oxlint-disable-next-line typescript/explicit-function-return-type -- the table is the source of the type
export function contractRoutes(runtime: Runtime, config: ContractsConfig) {
  const gate = openGate(runtime, {
    endpoint: contractViews,
    portsFor: contractPorts(runtime, config),
    rateLimit: rateLimit(runtime.config.limits.callsPerMinute),
  });

  async function read<View>({ person }: Visit, call: ToolCall): Promise<View> {
    const { result, toolError } = await gate.call(person.caller, call);
    if (toolError) throw toolError;
    // The gate passes on any tool's result, and so forgets its type.
    return result as View;
  }

  return {
    "GET /contracts": route(
      z.strictObject({ includeClosed: z.stringbool().optional() }),
      (selection, visit) => read<Portfolio>(visit, { name: "view_portfolio", arguments: selection }),
    ),
    "GET /contracts/:id": route(BY_ID, ({ id }, visit) =>
      read<ContractUsage>(visit, { name: "view_contract", arguments: { contractId: id } }),
    ),
  };
}
