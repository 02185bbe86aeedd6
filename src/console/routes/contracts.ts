import { z } from "zod";
import {
  type ContractUsage,
  contractViews,
  type Portfolio,
} from "../../../endpoints/contract-oversight/views.ts";
import { gateOf } from "../../server/endpoints.ts";
import type { ToolCall } from "../../server/gate/dispatcher.ts";
import type { Runtime } from "../../server/runtime.ts";
import { BY_ID, type RequestContext, route } from "../route.ts";

/** Open to anyone who signs in. The gate reads as that person, so they see only what their role allows. */
// oxlint-disable-next-line typescript/explicit-function-return-type -- the table is the source of the type
export function contractRoutes(runtime: Runtime) {
  const gate = gateOf(runtime, contractViews);

  async function read<View>({ person }: RequestContext, call: ToolCall): Promise<View> {
    const { result, toolError } = await gate.call(person.caller, call);
    if (toolError) throw toolError;
    // The gate passes on any tool's result, and so forgets its type.
    return result as View;
  }

  return {
    "GET /contracts": route(
      z.strictObject({ includeClosed: z.stringbool().optional() }),
      (selection, context) => read<Portfolio>(context, { name: "view_portfolio", arguments: selection }),
    ),
    "GET /contracts/:id": route(BY_ID, ({ id }, context) =>
      read<ContractUsage>(context, { name: "view_contract", arguments: { contractId: id } }),
    ),
  };
}
