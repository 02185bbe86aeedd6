import { z } from "zod";
import { byPlace } from "../../domain/contracts/contract.ts";
import { formatDay } from "../../domain/contracts/day.ts";
import type { BookedContract } from "../../domain/contracts/entries.ts";
import { countOf } from "../../domain/contracts/grouping.ts";
import { type Health, healthOf } from "../../domain/contracts/health.ts";
import { COLOURS, type Colour, type Line, type Thresholds } from "../../domain/contracts/health-lines.ts";
import { workCalendars } from "../../domain/contracts/holidays.ts";
import { refused } from "../../domain/tool-error.ts";
import { count, contractName as nameFields, oneOf } from "../contract-reads/fields.ts";
import { overseenWithEntries, type Selection, type SelectionNotes } from "../contract-reads/overseen.ts";
import type { ContractPorts } from "../contract-reads/ports.ts";
import { contractName } from "../contract-reads/rows.ts";
import { nextCursor } from "../paging.ts";
import { readTool } from "../tool.ts";
import { portfolioInput, ranked, resultPage } from "./portfolio.ts";

const line = z.object({ status: z.string() });
const row = z.object({
  ...nameFields,
  status: z.string(),
  lines: z.object({ burnRate: line, runway: line, endDate: line, data: line }),
  attention: z.array(z.string()),
  evidence: z.object({ confidence: z.string() }),
});

export const getContractHealth = readTool({
  name: "get_contract_health",
  title: "Contract health",
  microsoft: { permissions: ["SharePoint Sites.Selected"], siteRole: "read" },
  description:
    "Red, Amber, Green or Unknown on burn rate, runway, end date and data, with what needs attention and the numbers behind it, for one contract or, without contractId, all that the user oversees but Closed ones. Worst first. When provisional is true, say that the thresholds are not yet agreed.",
  input: { ...portfolioInput, status: oneOf(COLOURS).optional() },
  output: {
    summary: z.object({ total: count, red: count, amber: count, green: count, unknown: count }),
    provisional: z.boolean(),
    contracts: z.array(row),
    nextCursor,
  },
  audited: ["contractId", "includeClosed", "status"],

  async run({ status, cursor, ...selection }, ports: ContractPorts) {
    const { selected, notes, results: all, thresholds } = await assess(selection, ports);
    const results = ranked(all, { worstFirst: COLOURS, only: status, severityOf });

    const coloured = (colour: Colour): number => countOf(results, (result) => result.status === colour);
    const { agreed, ...limits } = thresholds;
    return {
      ...notes,
      summary: {
        total: results.length,
        red: coloured("Red"),
        amber: coloured("Amber"),
        green: coloured("Green"),
        unknown: coloured("Unknown"),
      },
      checked: selected.length,
      today: formatDay(ports.today),
      provisional: !agreed,
      thresholds: limits,
      ...resultPage(results, { cursor, rowOf }),
    };
  },
});

/** The health of each selected contract, in the same order. */
export async function assess(
  selection: Selection,
  ports: ContractPorts,
): Promise<{ selected: BookedContract[]; notes: SelectionNotes; results: Health[]; thresholds: Thresholds }> {
  const [{ selected, notes }, holidays] = await Promise.all([
    overseenWithEntries(selection, ports),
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
  return { selected, notes, thresholds, results: selected.map((booked) => healthOf(booked, context)) };
}

/** One Red line outweighs any number of Amber ones. */
export function severityOf({ lines, attention }: Health): number {
  const all = Object.values(lines);
  return countOf(all, ({ status }) => status === "Red") * all.length + attention.length;
}

function rowOf({ contract, status, lines, attention, used, evidence }: Health): z.output<typeof row> {
  const shown = ({ status, reason, figures }: Line): z.output<typeof line> => ({
    status,
    ...(reason && { reason }),
    ...figures,
  });
  const { doubts, ...figures } = evidence;
  return {
    ...contractName(contract),
    status,
    lines: {
      burnRate: shown(lines.burnRate),
      runway: shown(lines.runway),
      endDate: shown(lines.endDate),
      data: shown(lines.data),
    },
    attention: [...attention],
    evidence: {
      ...figures,
      ...byPlace((place) => ({ target: contract.target[place] ?? null, used: used[place] })),
      ...(doubts.length > 0 && { doubts }),
    },
  };
}
