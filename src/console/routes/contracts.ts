import { z } from "zod";
import type { Table } from "../../../endpoints/contract-oversight/exports.ts";
import type { ContractUsage } from "../../../endpoints/contract-oversight/usage-view.ts";
import { contractViews, type Portfolio } from "../../../endpoints/contract-oversight/views.ts";
import type { CalendarView } from "../../../endpoints/contract-reads/calendar-view.ts";
import { SPREADSHEET_FORMATS, writeSpreadsheet } from "../../operator/spreadsheets.ts";
import { gateOf } from "../../server/endpoints.ts";
import type { ToolCall } from "../../server/gate/dispatcher.ts";
import type { Runtime } from "../../server/runtime.ts";
import { BY_ID, type RequestContext, route } from "../route.ts";

/** The rest of the query is the export's filters, which the gate checks. */
const EXPORT = z.looseObject({
  table: z.enum(["portfolio", "report", "bookings"]),
  format: z.enum(SPREADSHEET_FORMATS),
});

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
    "GET /contracts/:id/calendar": route(BY_ID, ({ id }, context) =>
      read<CalendarView>(context, { name: "view_calendar", arguments: { contractId: id } }),
    ),
    "GET /exports/:table.:format": route(EXPORT, async ({ table, format, ...filters }, context) => {
      const rows = await read<Table>(context, { name: `export_${table}`, arguments: filters });
      const name = ["gatehouse", table, filters.from, filters.to].filter(Boolean).join("-");
      await writeSpreadsheet(rows, format, context.response.attachment(`${name}.${format}`));
    }),
  };
}
