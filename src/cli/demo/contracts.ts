import { Temporal } from "temporal-polyfill";
import { z } from "zod";
import type { Sandbox } from "../sandbox/launch.ts";
import { chapter, clientFor, narrate, ok, report, showRefusal } from "./tour.ts";

/** A contract of the sample tenant. */
const ANOTHER_CONTRACTORS = 3;

const days = z.object({ used: z.number(), target: z.number().nullable() });
const contract = z.object({ id: z.number(), contractCode: z.string(), status: z.string() });
const totalled = contract.extend({ onSite: days, offSite: days });

const ownContracts = ok.extend({ today: z.string(), contracts: z.tuple([totalled]) });
const booking = ok.extend({
  days: z.array(z.object({ date: z.string(), result: z.string(), reason: z.string().optional() })),
});
const reconciliation = ok.extend({ contracts: z.tuple([totalled], totalled) });
const health = ok.extend({ contracts: z.array(contract.extend({ attention: z.array(z.string()) })) });

function totalsOf({ contractCode, status, onSite, offSite }: z.output<typeof totalled>): string {
  const used = `on site ${onSite.used} of ${onSite.target}, off site ${offSite.used} of ${offSite.target}`;
  return `${contractCode}  ${status.padEnd(16)}  ${used}`;
}

export async function calendarTour(sandbox: Sandbox): Promise<void> {
  await chapter("Calendar, as a contractor");
  const call = await clientFor(sandbox, "/mcp", "contractor");
  const { today, contracts } = await call("get_my_contracts", {}, ownContracts);
  await report(...contracts.map(totalsOf));

  await narrate("Book from Friday to Monday. The server decides which days count, and reads them back.");
  const now = Temporal.PlainDate.from(today);
  const friday = now.add({ days: 12 - now.dayOfWeek });
  const period = { from: friday.toString(), to: friday.add({ days: 3 }).toString() };
  const booked = await call("book_days", period, booking);
  await report(
    ...booked.days.map(({ date, result, reason }) => `${date}  ${result}${reason ? `: ${reason}` : ""}`),
  );

  await narrate("Someone else's contract looks exactly like one that does not exist.");
  await showRefusal(call, "get_calendar", { contractId: ANOTHER_CONTRACTORS, ...period });
}

export async function oversightTour(sandbox: Sandbox): Promise<void> {
  await chapter("Contract oversight, as a contract manager");
  const call = await clientFor(sandbox, "/mcp/oversight", "manager");
  const { contracts } = await call("reconcile_contract_days", {}, reconciliation);
  await report(...contracts.map(totalsOf));

  await narrate("What needs attention?");
  const red = await call("get_contract_health", { status: "Red" }, health);
  await report(
    ...red.contracts.map((row) => `${row.contractCode}  ${row.status}  ${row.attention.join(" ")}`),
  );

  await narrate("The model names the contract. The server works out what is saved.");
  const saved = ok.extend({ details: z.string() });
  await report((await call("save_reconciliation", { contractId: contracts[0].id }, saved)).details);
}
