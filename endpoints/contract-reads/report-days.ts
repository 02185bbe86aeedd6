import { z } from "zod";
import { idsOf } from "../../domain/contracts/contract.ts";
import { type Day, formatDay, requestedPeriod } from "../../domain/contracts/day.ts";
import { withEntries } from "../../domain/contracts/entries.ts";
import { groupBy } from "../../domain/contracts/grouping.ts";
import { workCalendars } from "../../domain/contracts/holidays.ts";
import {
  type PeriodReport,
  periodReport,
  REPORT_GROUPINGS,
  REPORT_SUBSETS,
  type ReportRequest,
  type ReportRow,
} from "../../domain/contracts/period-report.ts";
import { visibleTo } from "../../domain/contracts/visibility.ts";
import { cursor, jsonBytes, nextCursor } from "../paging.ts";
import { readTool } from "../tool.ts";
import {
  contractId,
  count,
  date,
  days,
  filters,
  includeClosed,
  moreRows,
  oneOf,
  textOrNull,
} from "./fields.ts";
import { contractUrl, exportUrlOf } from "./links.ts";
import { type Selection, type SelectionNotes, select } from "./overseen.ts";
import type { ContractPorts } from "./ports.ts";
import { LIST_BYTES, nameOf, omitted, shown } from "./rows.ts";
import { type Cells, wholeList } from "./whole-list.ts";

/** Three years. */
export const MAX_DAYS_REPORTED = 1_096;
/** A year's working days. */
const MAX_DATES = 262;
const MAX_WARNINGS = 3;

const totals = { onSite: count, offSite: count, days: count, hours: days };
const row = z.object({ key: textOrNull, ...totals });

export const reportInput = {
  from: date,
  to: date,
  groupBy: oneOf(REPORT_GROUPINGS).optional(),
  only: oneOf(REPORT_SUBSETS).optional(),
  contractId: contractId.optional(),
  ...filters,
  includeClosed,
};

export const reportDays = readTool({
  name: "report_days",
  title: "Days in a period",
  microsoft: { permissions: ["SharePoint Sites.Selected"], siteRole: "read" },
  description: `Days and hours booked from one date to another, both included, ${MAX_DAYS_REPORTED} days at most, on the contracts that the user may see, Closed ones too. By contract unless groupBy is set. The argument only tells who booked nothing, which working days are unbooked, or who is on site.`,
  input: { ...reportInput, cursor },
  output: { summary: z.object(totals), rows: z.array(row), moreRows, nextCursor },
  citation: { items: "$.rows", title: "$.key" },
  audited: ["from", "to", "groupBy", "only", "contractId", "includeClosed"],

  async run({ from, to, groupBy = "contract", only, cursor, ...selection }, ports: ContractPorts) {
    const period = requestedPeriod({ from, to }, MAX_DAYS_REPORTED);
    const {
      notes,
      summary,
      rows,
      warnings: all,
    } = await readReport({ period, groupBy, only }, selection, ports);
    const warnings = all.slice(0, MAX_WARNINGS);
    const isPersonal = groupBy === "contract" || groupBy === "contractor";
    const withDates = summary.contractors <= 1 || (isPersonal && only === "unbooked_days");
    const exportUrl = rows[0] && exportUrlOf(ports, "report", { from, to, groupBy, only, ...selection });
    return {
      ...notes,
      exportUrl,
      from,
      to,
      today: formatDay(ports.today),
      groupBy,
      summary,
      warnings: warnings.length > 0 ? warnings : undefined,
      warningsOmitted: omitted(all, warnings),
      total: rows.length,
      ...wholeList(rows, {
        cursor,
        bytes: LIST_BYTES - jsonBytes([warnings, exportUrl]),
        keyOf: ({ id }) => id,
        rowOf: (each) => ({
          ...rowOf(each),
          url: each.contract && contractUrl(ports, each.contract),
          ...(withDates && datesOf(each)),
        }),
        cellsOf: (each) => (only === "unbooked_days" ? unbookedCells(each, withDates) : cellsOf(each)),
        briefCellsOf: (each) =>
          only === "unbooked_days" ? unbookedCells(each, false) : { ...cellsOf(each), contractor: undefined },
      }),
    };
  },
});

/** The whole report, over the contracts that the caller may see. */
export async function readReport(
  request: ReportRequest,
  { includeClosed = true, ...selection }: Selection,
  ports: ContractPorts,
  readEntries = ports.entries.of,
): Promise<PeriodReport & { notes: SelectionNotes }> {
  const [{ viewer, contracts }, holidays] = await Promise.all([
    ports.contracts.candidates(),
    ports.holidays(),
  ]);
  const visible = visibleTo(viewer, contracts);
  const { selected, notes } = select(visible, { ...selection, includeClosed }, viewer, ports.today);

  const ids = new Set(idsOf(selected));
  const people = new Set(selected.map(({ contractor }) => contractor?.id));
  const around = visible.filter(
    ({ id, contractor }) => ids.has(id) || (contractor && people.has(contractor.id)),
  );
  const related = withEntries(around, await readEntries(idsOf(around), request.period));
  const report = periodReport(request, {
    selected: related.filter(({ contract }) => ids.has(contract.id)),
    related,
    calendars: workCalendars(holidays, ports.weekends),
  });
  return { ...report, notes };
}

function rowOf({ key, contract, totals }: ReportRow): z.output<typeof row> {
  const { contracts: _contracts, contractors: _contractors, ...own } = totals;
  const figures = contract ? { id: contract.id, contractor: nameOf(contract.contractor), ...own } : totals;
  return { key: shown(key), ...figures };
}

function datesOf({ unbooked, halfBooked }: ReportRow): object {
  const [none, half] = [unbooked.slice(0, MAX_DATES), halfBooked.slice(0, MAX_DATES)];
  return {
    unbookedDates: none.map(formatDay),
    unbookedDatesOmitted: omitted(unbooked, none),
    halfBookedDates: half.length > 0 ? half.map(formatDay) : undefined,
    halfBookedDatesOmitted: omitted(halfBooked, half),
  };
}

function namesOf({ key, contract }: ReportRow): Cells {
  return { key: shown(key), contractor: contract && nameOf(contract.contractor) };
}

function cellsOf(row: ReportRow): Cells {
  const { onSite, offSite, days, hours, entriesNotCounted } = row.totals;
  return { ...namesOf(row), onSite, offSite, days, hours: hours ?? "missing", entriesNotCounted };
}

function unbookedCells(row: ReportRow, withDates: boolean): Cells {
  const { unbookedDays } = row.totals;
  return { ...namesOf(row), unbookedDays, unbookedDates: withDates ? byMonth(row.unbooked) : undefined };
}

/** Such as "2025-03: 28 31; 2025-04: 1". */
function byMonth(days: readonly Day[]): string {
  const months = groupBy(days.map(formatDay), (date) => date.slice(0, 7));
  return [...months]
    .map(([month, dates]) => `${month}: ${dates.map((date) => Number(date.slice(8))).join(" ")}`)
    .join("; ");
}
