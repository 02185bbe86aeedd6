import { z } from "zod";
import { idsOf } from "../../domain/contracts/contract.ts";
import { formatDay } from "../../domain/contracts/day.ts";
import { withEntries } from "../../domain/contracts/entries.ts";
import { countOf } from "../../domain/contracts/grouping.ts";
import {
  contractorLinks,
  daysOverTarget,
  RECONCILIATION_STATUSES,
  reconcile,
} from "../../domain/contracts/reconciliation.ts";
import { count, oneOf } from "../contract-reads/fields.ts";
import { overseenContracts, wholeListFor } from "../contract-reads/overseen.ts";
import type { ContractPorts } from "../contract-reads/ports.ts";
import { firstThatFit, LIST_BYTES, omitted, shown } from "../contract-reads/rows.ts";
import { jsonBytes, nextCursor } from "../paging.ts";
import { readTool } from "../tool.ts";
import { portfolioInput, ranked, resultPage } from "./portfolio.ts";
import { bookingsAround, contextFor, reconciliationFields, reconciliationRow } from "./reconciling.ts";

const DATES_IN_A_LIST = 3;
const CODE_BYTES = 1_200;

export const reconcileContractDays = readTool({
  name: "reconcile_contract_days",
  title: "Reconcile booked days",
  microsoft: { permissions: ["SharePoint Sites.Selected"], siteRole: "read" },
  description:
    "Checks booked days against targets, period, weekends and holidays, for one contract or, without contractId, all that the user oversees, Closed ones too. Worst first. A list gives each finding's first dates; contractId gives all. Saves nothing.",
  input: { ...portfolioInput, status: oneOf(RECONCILIATION_STATUSES).optional() },
  output: {
    summary: z.object({ total: count, compliant: count, overTarget: count, cannotReconcile: count }),
    contracts: z.array(z.object(reconciliationFields)),
    nextCursor,
  },
  audited: ["contractId", "includeClosed", "status"],

  async run({ status, cursor, includeClosed = true, ...selection }, ports: ContractPorts) {
    const [{ all, selected, notes }, wholeList, holidays] = await Promise.all([
      overseenContracts({ ...selection, includeClosed }, ports),
      wholeListFor(selection, ports),
      ports.holidays(),
    ]);
    const bookings = wholeList
      ? { links: contractorLinks(all), entries: wholeList }
      : await bookingsAround(selected, ports);
    const context = await contextFor(selected, bookings, holidays, ports);
    const results = ranked(
      withEntries(selected, bookings.entries).map((booked) => reconcile(booked, context)),
      { worstFirst: RECONCILIATION_STATUSES, only: status, severityOf: daysOverTarget },
    );

    // "Which are over target?" is answered in one call, even when their rows need several pages.
    const overTarget = results.filter((result) => result.status === "Over target");
    const codes = overTarget.map(({ contract }) => shown(contract.code) ?? `#${contract.id}`);
    const overTargetCodes = firstThatFit(codes, CODE_BYTES, -1);
    const known = new Set<number | undefined>(idsOf(all));
    const datesEach = selection.contractId === undefined ? DATES_IN_A_LIST : undefined;
    return {
      ...notes,
      summary: {
        total: results.length,
        compliant: countOf(results, (result) => result.status === "Compliant"),
        overTarget: overTarget.length,
        cannotReconcile: countOf(results, (result) => result.status === "Cannot reconcile"),
      },
      checked: selected.length,
      today: formatDay(ports.today),
      entriesWithoutContract:
        countOf(wholeList ?? [], ({ contractId }) => !known.has(contractId)) || undefined,
      overTargetCodes,
      overTargetCodesOmitted: omitted(codes, overTargetCodes),
      ...resultPage(results, {
        cursor,
        rowOf: (result) => reconciliationRow(result, datesEach),
        bytes: LIST_BYTES - jsonBytes(overTargetCodes),
      }),
    };
  },
});
