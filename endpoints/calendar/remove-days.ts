import { planRemoval } from "../../domain/contracts/booking.ts";
import { contractId } from "../contract-reads/fields.ts";
import type { ContractPorts } from "../contract-reads/ports.ts";
import { writeTool } from "../tool.ts";
import { applyChanges } from "./apply.ts";
import {
  approvalFor,
  type CalendarPlan,
  calendarLease,
  calendarReport,
  dateFields,
  MAX_DAYS_CHANGED,
  ownContract,
  ownContracts,
  planDays,
  previewChanges,
  selectionOf,
} from "./calendar-change.ts";
import { approvalTerms } from "./report.ts";

export const removeDays = writeTool({
  name: "remove_days",
  title: "Remove days",
  microsoft: { permissions: ["SharePoint Sites.Selected"], siteRole: "write" },
  description: `Removes the user's own days from contractId or else every Active contract, from one date to another, both included, ${MAX_DAYS_CHANGED} days at most. Skips signed-off days. The entries go to the site's recycle bin.`,
  input: { ...dateFields, contractId: contractId.optional() },
  output: calendarReport,
  audited: ["from", "to", "weekdays", "except", "contractId"],
  destructive: true,
  confirmation: "Remove these days from your contract?",
  leases: calendarLease,

  async plan({ contractId, ...dates }, ports: ContractPorts): Promise<CalendarPlan> {
    const selection = selectionOf(dates);
    const contracts = await ownContracts(ports);
    const contract = await ownContract(contracts, contractId, ports);
    return planDays(contracts, ports, (own) => planRemoval(selection, contract, own));
  },
  preview: previewChanges,
  approval: approvalFor,
  approvalTerms,
  apply: applyChanges,
});
