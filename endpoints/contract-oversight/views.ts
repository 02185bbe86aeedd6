import { z } from "zod";
import { PLACES, type Place } from "../../domain/contracts/contract.ts";
import { formatDay, formatDayIfAny } from "../../domain/contracts/day.ts";
import { balanceOf, runningTotals } from "../../domain/contracts/entries.ts";
import type { Health } from "../../domain/contracts/health.ts";
import { COLOURS, type Colour } from "../../domain/contracts/health-lines.ts";
import { countedEntries } from "../../domain/contracts/usage.ts";
import { noSuchContract } from "../../domain/contracts/visibility.ts";
import { contractId, includeClosed } from "../contract-reads/fields.ts";
import type { ContractPorts } from "../contract-reads/ports.ts";
import { type ContractName, contractName, nameOf, shown } from "../contract-reads/rows.ts";
import { defineEndpoint } from "../endpoint.ts";
import { readTool } from "../tool.ts";
import { assess, severityOf } from "./get-contract-health.ts";
import { contractOversight } from "./index.ts";
import { ranked } from "./portfolio.ts";

/** The console shows the whole health check at once, where an agent gets it page by page. */

export interface PortfolioRow extends ContractName {
  readonly status: Colour;
  readonly vendor: string | null;
  readonly contractor: string | null;
  readonly manager: string | null;
  readonly start: string | null;
  readonly end: string | null;
  readonly usedSoFar: number;
  readonly targetDays: number | null;
  readonly attention: readonly string[];
}

export interface Portfolio {
  readonly provisional: boolean;
  readonly contracts: readonly PortfolioRow[];
}

export interface ContractUsage extends PortfolioRow, Pick<Health, "lines" | "evidence"> {
  readonly provisional: boolean;
  readonly today: string;
  readonly balance: ReturnType<typeof balanceOf>;
  /** The target that runs out first or, if none does, both together. */
  readonly charted: {
    readonly place: Place | null;
    readonly target: number | null;
    readonly usedSoFar: number;
  };
  /** The running total of those days after each booked date, those still to come included. */
  readonly totals: readonly { readonly date: string; readonly total: number }[];
}

function rowOf({ contract, status, attention, evidence }: Health): PortfolioRow {
  return {
    ...contractName(contract),
    status,
    vendor: shown(contract.vendor),
    contractor: nameOf(contract.contractor),
    manager: nameOf(contract.manager),
    start: formatDayIfAny(contract.start),
    end: formatDayIfAny(contract.end),
    usedSoFar: evidence.usedSoFar,
    targetDays: evidence.targetDays,
    attention,
  };
}

const portfolio = readTool({
  name: "view_portfolio",
  title: "Portfolio by health",
  microsoft: { permissions: ["SharePoint Sites.Selected"], siteRole: "read" },
  description: "Every contract that the person oversees, worst first.",
  input: { includeClosed },
  output: { provisional: z.boolean() },
  audited: ["includeClosed"],
  async run(selection, ports: ContractPorts): Promise<Portfolio> {
    const { results, thresholds } = await assess(selection, ports);
    const worstFirst = ranked(results, { worstFirst: COLOURS, only: undefined, severityOf });
    return { provisional: !thresholds.agreed, contracts: worstFirst.map(rowOf) };
  },
});

const usage = readTool({
  name: "view_contract",
  title: "Days used over time",
  microsoft: { permissions: ["SharePoint Sites.Selected"], siteRole: "read" },
  description: "One contract's health, and its days booked date by date.",
  input: { contractId },
  output: { provisional: z.boolean() },
  audited: ["contractId"],
  async run(selection, ports: ContractPorts): Promise<ContractUsage> {
    const { selected, results, thresholds } = await assess(selection, ports);
    const [[booked], [health]] = [selected, results];
    if (booked === undefined || health === undefined) throw noSuchContract();
    const place = PLACES.find((each) => each === health.lines.runway.figures?.place);
    const totals = runningTotals(countedEntries(booked), place);
    return {
      ...rowOf(health),
      provisional: !thresholds.agreed,
      today: formatDay(ports.today),
      lines: health.lines,
      evidence: health.evidence,
      balance: balanceOf(booked),
      charted: {
        place: place ?? null,
        target: place ? (booked.contract.target[place] ?? null) : health.evidence.targetDays,
        usedSoFar: totals.findLast(({ day }) => day <= ports.today)?.total ?? 0,
      },
      totals: totals.map(({ day, total }) => ({ date: formatDay(day), total })),
    };
  },
});

/** Served to the console alone, under the oversight endpoint's name, rules and connector. */
export const contractViews = defineEndpoint({
  ...contractOversight,
  ports: "contracts",
  tools: [portfolio, usage],
});
