import { z } from "zod";
import { byPlace } from "../../domain/contracts/contract.ts";
import { formatDay, formatDayIfAny } from "../../domain/contracts/day.ts";
import type { BookedContract } from "../../domain/contracts/entries.ts";
import { countOf } from "../../domain/contracts/grouping.ts";
import { type Health, healthOf } from "../../domain/contracts/health.ts";
import { COLOURS, type Colour, type Line, type Thresholds } from "../../domain/contracts/health-lines.ts";
import { workCalendars } from "../../domain/contracts/holidays.ts";
import { refused } from "../../domain/tool-error.ts";
import {
  count,
  groups,
  moreRows,
  contractName as nameFields,
  oneOf,
  textOrNull,
  usageFilters,
} from "../contract-reads/fields.ts";
import { CITES_CONTRACTS, contractUrl, exportUrlOf } from "../contract-reads/links.ts";
import {
  overseenWithCodes,
  overseenWithEntries,
  type Selection,
  type SelectionNotes,
} from "../contract-reads/overseen.ts";
import type { ContractPorts } from "../contract-reads/ports.ts";
import { contractName, LIST_BYTES, nameOf, shown } from "../contract-reads/rows.ts";
import { type Cells, contractsOrGroups } from "../contract-reads/whole-list.ts";
import { jsonBytes, nextCursor } from "../paging.ts";
import { readTool } from "../tool.ts";
import { portfolioInput, ranked } from "./portfolio.ts";
import { usageView } from "./usage-view.ts";

const summary = z.object({ total: count, red: count, amber: count, green: count, unknown: count });
const line = z.object({ status: z.string() });
const row = z.object({
  ...nameFields,
  status: z.string(),
  reason: z.string().optional(),
  contractor: textOrNull,
  lines: z.object({ burnRate: line, runway: line, endDate: line, data: line }),
  attention: z.array(z.string()),
  evidence: z.object({ confidence: z.string() }),
});

export const getContractHealth = readTool({
  name: "get_contract_health",
  title: "Contract health",
  microsoft: { permissions: ["SharePoint Sites.Selected"], siteRole: "read" },
  description:
    "Red, Amber, Green or Unknown on burn rate, runway, end date and data, with what needs attention and the numbers behind it, for one contract or all that the user oversees but Closed ones. Worst first. When provisional is true, say that the thresholds are not yet agreed.",
  input: {
    ...portfolioInput,
    ...usageFilters,
    status: oneOf(COLOURS).optional(),
    sort: oneOf(["runs_out"]).optional(),
  },
  output: {
    summary,
    provisional: z.boolean(),
    contracts: z.array(row).optional(),
    groups,
    moreRows,
    nextCursor,
  },
  widget: "usage",
  citation: CITES_CONTRACTS,
  audited: ["contractId", "includeClosed", "status", "sort", "groupBy"],

  async run({ status, sort, groupBy, cursor, ...selection }, ports: ContractPorts) {
    const { notes, results: all, thresholds } = await assess(selection, ports);
    const results = ranked(all, { worstFirst: COLOURS, only: status, severityOf });
    if (sort) results.sort((a, b) => firstRunOut(a) - firstRunOut(b) || 0);

    const { agreed, ...limits } = thresholds;
    const [first] = results;
    const exportUrl = first && exportUrlOf(ports, "portfolio", { ...selection, health: status });
    return {
      ...notes,
      exportUrl,
      summary: summaryOf(results),
      checked: all.length,
      today: formatDay(ports.today),
      provisional: !agreed,
      thresholds: limits,
      ...contractsOrGroups(results, {
        links: ports,
        groupBy,
        cursor,
        bytes: LIST_BYTES - jsonBytes(exportUrl),
        summaryOf,
        rowOf,
        cellsOf,
        briefCellsOf,
      }),
      _meta: first && {
        url: contractUrl(ports, first.contract),
        usage: usageView(first, ports.today, thresholds),
        total: results.length,
      },
    };
  },
});

/** Each selected contract, with its health. */
export async function assess(
  selection: Selection,
  ports: ContractPorts,
): Promise<{ notes: SelectionNotes; results: (Health & BookedContract)[]; thresholds: Thresholds }> {
  const [{ selected, notes }, holidays] = await Promise.all([
    overseenWithEntries(selection, ports, overseenWithCodes),
    ports.holidays(),
  ]);
  const { thresholds, today } = ports;
  if (!thresholds) {
    throw refused(
      "thresholds_not_configured",
      "No health thresholds are set, so no colours can be given. Ask an administrator to add contracts.health to the server's configuration.",
    );
  }
  const context = { today, thresholds, calendars: workCalendars(holidays, ports.weekends) };
  return {
    notes,
    thresholds,
    results: selected.map((booked) => ({ ...booked, ...healthOf(booked, context) })),
  };
}

/** One Red line outweighs any number of Amber ones. */
export function severityOf({ lines, attention }: Health): number {
  const all = Object.values(lines);
  return countOf(all, ({ status }) => status === "Red") * all.length + attention.length;
}

function firstRunOut({ runsOut }: Health): number {
  return Math.min(runsOut.onSite ?? Infinity, runsOut.offSite ?? Infinity);
}

function summaryOf(results: readonly Health[]): z.output<typeof summary> {
  const coloured = (colour: Colour): number => countOf(results, ({ status }) => status === colour);
  return {
    total: results.length,
    red: coloured("Red"),
    amber: coloured("Amber"),
    green: coloured("Green"),
    unknown: coloured("Unknown"),
  };
}

function cellsOf({ contract, status, reason, lines, attention }: Health): Cells {
  return {
    contractCode: shown(contract.code) ?? `#${contract.id}`,
    contractor: nameOf(contract.contractor),
    status,
    reason,
    ends: formatDayIfAny(contract.end),
    runsOutOn: lines.runway.figures?.runsOutOn,
    attention: attention.join(" "),
  };
}

function briefCellsOf(health: Health): Cells {
  const { contractCode, status, runsOutOn } = cellsOf(health);
  const troubled = Object.entries(health.lines).filter(([, line]) => ["Red", "Amber"].includes(line.status));
  return { contractCode, status, runsOutOn, attention: troubled.map(([name]) => name).join(" ") };
}

function rowOf({
  contract,
  status,
  reason,
  lines,
  attention,
  used,
  runsOut,
  evidence,
}: Health): z.output<typeof row> {
  const lineOf = ({ status, reason, figures }: Line): z.output<typeof line> => ({
    status,
    ...(reason && { reason }),
    ...figures,
  });
  const { doubts, ...figures } = evidence;
  return {
    ...contractName(contract),
    status,
    reason,
    contractor: nameOf(contract.contractor),
    lines: {
      burnRate: lineOf(lines.burnRate),
      runway: lineOf(lines.runway),
      endDate: lineOf(lines.endDate),
      data: lineOf(lines.data),
    },
    attention: [...attention],
    evidence: {
      ...figures,
      ...byPlace((place) => ({
        target: contract.target[place] ?? null,
        used: used[place],
        runsOutOn: formatDayIfAny(runsOut[place]) ?? undefined,
      })),
      ...(doubts.length > 0 && { doubts }),
    },
  };
}
