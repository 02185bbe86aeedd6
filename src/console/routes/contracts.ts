import { z } from "zod";
import {
  type ContractUsage,
  contractViews,
  type Portfolio,
} from "../../../endpoints/contract-oversight/views.ts";
import { gateOf } from "../../server/endpoints.ts";
import type { ToolCall } from "../../server/gate/dispatcher.ts";
import type { Runtime } from "../../server/runtime.ts";
import { BY_ID, route, type Visit } from "../route.ts";

/** Open to anyone who signs in. The gate reads as that person, and the rules of visibility decide the rest. */
// oxlint-disable-next-line typescript/explicit-function-return-type -- the table is the source of the type
export function contractRoutes(runtime: Runtime) {
  const gate = gateOf(runtime, contractViews);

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
