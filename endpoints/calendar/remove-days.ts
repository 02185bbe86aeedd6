import { planRemoval } from "../../domain/contracts/booking.ts";
import { requestedPeriod } from "../../domain/contracts/day.ts";
import { contractId, date } from "../contract-reads/fields.ts";
import type { ContractPorts } from "../contract-reads/ports.ts";
import { writeTool } from "../tool.ts";
import { applyChanges } from "./apply.ts";
import {
  approvalFor,
  type CalendarPlan,
  calendarLease,
  calendarReport,
  MAX_DAYS_CHANGED,
  ownContract,
  ownContracts,
  planDays,
  previewChanges,
} from "./calendar-change.ts";
import { approvalTerms } from "./report.ts";

export const removeDays = writeTool({
  name: "remove_days",
  title: "Remove days",
  microsoft: { permissions: ["SharePoint Sites.Selected"], siteRole: "write" },
  description: `Removes the user's own days from an Active contract, from one date to another, both included, ${MAX_DAYS_CHANGED} days at most. The entries go to the site's recycle bin.`,
  input: { from: date, to: date, contractId },
  output: calendarReport,
  audited: ["from", "to", "contractId"],
  destructive: true,
  confirmation: "Remove these days from your contract?",
  leases: calendarLease,

  async plan({ contractId, ...dates }, ports: ContractPorts): Promise<CalendarPlan> {
    const period = requestedPeriod(dates, MAX_DAYS_CHANGED);
    const contracts = await ownContracts(ports);
    const contract = await ownContract(contracts, contractId, ports);
    return planDays(contracts, ports, ({ entries }) => planRemoval(period, contract, entries));
  },
  preview: previewChanges,
  approval: approvalFor,
  approvalTerms,
  apply: applyChanges,
});
