import { z } from "zod";
import {
  COMPLETENESS,
  completenessOf,
  fillRates,
  scoreOf,
  scoresByManager,
  sharesCode,
} from "../../domain/contracts/data-audit.ts";
import {
  count,
  groups,
  moreRows,
  contractName as nameFields,
  oneOf,
  textOrNull,
} from "../contract-reads/fields.ts";
import { CITES_CONTRACTS } from "../contract-reads/links.ts";
import { overseenWithCodes } from "../contract-reads/overseen.ts";
import type { ContractPorts } from "../contract-reads/ports.ts";
import { contractName, firstThatFit, LIST_BYTES, nameOf, omitted, shown } from "../contract-reads/rows.ts";
import { contractsOrGroups } from "../contract-reads/whole-list.ts";
import { jsonBytes, nextCursor } from "../paging.ts";
import { readTool } from "../tool.ts";
import { portfolioInput, ranked } from "./portfolio.ts";

const MANAGER_BYTES = 2_600;

const scorePercent = z.number().nullable();

export const auditContractData = readTool({
  name: "audit_contract_data",
  title: "Audit contract data",
  microsoft: { permissions: ["SharePoint Sites.Selected"], siteRole: "read" },
  description:
    "Finds required fields that are empty or hold a placeholder, and duplicate codes, for one contract or all that the user oversees but Closed ones. Gives scores overall, per field and per manager, then contracts, worst first.",
  input: { ...portfolioInput, status: oneOf(COMPLETENESS).optional() },
  output: {
    summary: z.object({ total: count, complete: count, partial: count, empty: count, scorePercent }),
    fields: z.array(z.object({ field: z.string(), percent: count, status: z.string() })),
    managers: z.array(z.object({ manager: textOrNull, total: count, scorePercent })),
    contracts: z
      .array(z.object({ ...nameFields, status: z.string(), missing: z.array(z.string()) }))
      .optional(),
    groups,
    moreRows,
    nextCursor,
  },
  citation: CITES_CONTRACTS,
  audited: ["contractId", "includeClosed", "status", "groupBy"],

  async run({ status, groupBy, cursor, ...selection }, ports: ContractPorts) {
    const { selected, notes } = await overseenWithCodes(selection, ports);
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
      ...contractsOrGroups(results, {
        links: ports,
        groupBy,
        cursor,
        summaryOf: (group) => scoreOf(group.map(({ contract }) => contract)),
        rowOf: ({ contract, status }) => ({
          ...contractName(contract),
          status,
          manager: nameOf(contract.manager),
          missing: contract.missing,
          impossible: contract.impossible.length > 0 ? contract.impossible : undefined,
          duplicateCode: sharesCode(contract) || undefined,
        }),
        cellsOf: ({ contract, status }) => {
          const { id, code, manager, missing, impossible } = contract;
          return {
            contractCode: shown(code) ?? `#${id}`,
            status,
            manager: missing.length + impossible.length > 0 ? nameOf(manager) : undefined,
            missing: missing.join(" "),
            impossible: impossible.join(" ") || undefined,
          };
        },
        bytes: LIST_BYTES - jsonBytes([fields, managers]),
      }),
    };
  },
});
