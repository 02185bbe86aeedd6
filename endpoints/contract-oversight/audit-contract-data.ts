import { z } from "zod";
import {
  COMPLETENESS,
  completenessOf,
  fillRates,
  scoreOf,
  scoresByManager,
} from "../../domain/contracts/data-audit.ts";
import { count, contractName as nameFields, oneOf, textOrNull } from "../contract-reads/fields.ts";
import { overseenContracts } from "../contract-reads/overseen.ts";
import type { ContractPorts } from "../contract-reads/ports.ts";
import { contractName, firstThatFit, LIST_BYTES, nameOf, omitted } from "../contract-reads/rows.ts";
import { jsonBytes, nextCursor } from "../paging.ts";
import { readTool } from "../tool.ts";
import { portfolioInput, ranked, resultPage } from "./portfolio.ts";

const MANAGER_BYTES = 2_600;

const scorePercent = z.number().nullable();

export const auditContractData = readTool({
  name: "audit_contract_data",
  title: "Audit contract data",
  microsoft: { permissions: ["SharePoint Sites.Selected"], siteRole: "read" },
  description:
    "Finds required fields that are empty or hold a placeholder such as TBD, for one contract or, without contractId, all that the user oversees but Closed ones. Gives the overall score, the fill rate per field and the lowest-scoring managers, then contracts, worst first. Changes nothing.",
  input: { ...portfolioInput, status: oneOf(COMPLETENESS).optional() },
  output: {
    summary: z.object({ total: count, complete: count, partial: count, empty: count, scorePercent }),
    fields: z.array(z.object({ field: z.string(), percent: count, status: z.string() })),
    managers: z.array(z.object({ manager: textOrNull, total: count, scorePercent })),
    contracts: z.array(z.object({ ...nameFields, status: z.string(), missing: z.array(z.string()) })),
    nextCursor,
  },
  audited: ["contractId", "includeClosed", "status"],

  async run({ status, cursor, ...selection }, ports: ContractPorts) {
    const { selected, notes } = await overseenContracts(selection, ports);
    const results = ranked(
      selected.map((contract) => ({ contract, status: completenessOf(contract) })),
      {
        worstFirst: COMPLETENESS,
        only: status,
        severityOf: ({ contract }) => contract.missing.length + contract.impossible.length,
      },
    );

    const contracts = results.map(({ contract }) => contract);
    const fields = fillRates(contracts, ports.fillBands);
    const everyManager = scoresByManager(contracts).map(({ manager, score }) => ({
      manager: nameOf(manager),
      ...score,
    }));
    const managers = firstThatFit(everyManager, MANAGER_BYTES);
    return {
      ...notes,
      summary: scoreOf(contracts),
      checked: selected.length,
      fields,
      managers,
      managersOmitted: omitted(everyManager, managers),
      ...resultPage(results, {
        cursor,
        rowOf: ({ contract, status }) => ({
          ...contractName(contract),
          status,
          manager: nameOf(contract.manager),
          missing: contract.missing,
          impossible: contract.impossible.length > 0 ? contract.impossible : undefined,
        }),
        bytes: LIST_BYTES - jsonBytes([fields, managers]),
      }),
    };
  },
});
