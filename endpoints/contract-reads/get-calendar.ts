import { z } from "zod";
import { boundsOf } from "../../domain/contracts/contract.ts";
import { formatDay, formatDayIfAny, includes, requestedPeriod } from "../../domain/contracts/day.ts";
import { type EntryItem, entriesIn } from "../../domain/contracts/entries.ts";
import { countOf } from "../../domain/contracts/grouping.ts";
import { holidaysIn, workCalendars } from "../../domain/contracts/holidays.ts";
import { dayTotals } from "../../domain/contracts/period-report.ts";
import { matching, oneContract } from "../../domain/contracts/selection.ts";
import { contractWithId, visibleTo } from "../../domain/contracts/visibility.ts";
import { cursor, jsonBytes, nextCursor } from "../paging.ts";
import { readTool } from "../tool.ts";
import { calendarView } from "./calendar-view.ts";
import {
  contractId,
  contractTotals,
  count,
  date,
  filters,
  holidayRows,
  MAX_DAYS_READ,
  moreRows,
  textOrNull,
} from "./fields.ts";
import { lateEntriesOn } from "./late-entries.ts";
import { contractUrl } from "./links.ts";
import type { ContractPorts } from "./ports.ts";
import { contractRow, excerpt, holidayPage, LIST_BYTES, omitted } from "./rows.ts";
import { type Cells, wholeList } from "./whole-list.ts";

const NOTE_BYTES = 800;
const LATE_ENTRY =
  "This booking arrived after the day was corrected or removed. The contractor's next booking or removal removes it.";

type EntryRow = Cells & Readonly<Record<"date" | "type", string | null>>;

export const getCalendar = readTool({
  name: "get_calendar",
  title: "Calendar of a contract",
  microsoft: { permissions: ["SharePoint Sites.Selected"], siteRole: "read" },
  description: `One contract's booked days and holidays from one date to another, both included, ${MAX_DAYS_READ} days at most. Give contractId, code or contractor, or none for the user's own. period totals those dates and contract the whole contract.`,
  input: {
    contractId: contractId.optional(),
    code: filters.code,
    contractor: filters.contractor,
    from: date,
    to: date,
    cursor,
  },
  output: {
    contract: contractTotals,
    period: z.object({ entries: count, onSite: count, offSite: count }),
    entries: z.array(z.object({ date: textOrNull, type: textOrNull })),
    holidays: holidayRows,
    moreRows,
    nextCursor,
  },
  widget: "calendar",
  citation: { items: "$.contract", title: "$.contractCode" },
  audited: ["contractId", "from", "to"],

  async run({ contractId, code, contractor, cursor, ...dates }, ports: ContractPorts) {
    const period = requestedPeriod(dates, MAX_DAYS_READ);
    const [{ viewer, contracts }, everyHoliday] = await Promise.all([
      ports.contracts.candidates(contractId),
      ports.holidays(period),
    ]);
    const visible = visibleTo(viewer, contracts);
    const among = contractId === undefined ? visible : [contractWithId(visible, contractId)];
    const named = contractId || code || contractor ? { code, contractor } : { contractor: "me" };
    const contract = oneContract(
      matching(among, named, { userId: viewer.userId, today: ports.today }),
      period,
    );
    const [entries, late] = await Promise.all([
      ports.entries.itemsOf([contract.id]),
      lateEntriesOn([contract], ports),
    ]);

    const inPeriod = entriesIn(period, entries).sort((a, b) => Number(a.day) - Number(b.day) || a.id - b.id);
    const holidays = holidaysIn(period, workCalendars(everyHoliday, ports.weekends)(contract.country));
    const holidaysShown = holidayPage(holidays, undefined).rows;
    const row = { ...contractRow({ contract, entries }), url: contractUrl(ports, contract) };
    const rowOf = ({ id, day, type, note }: EntryItem): EntryRow => ({
      date: formatDayIfAny(day),
      type: type ?? null,
      note: excerpt(note, NOTE_BYTES) || undefined,
      outsideContract: includes(boundsOf(contract), day) ? undefined : true,
      warning: late.some((entry) => entry.id === id) ? LATE_ENTRY : undefined,
    });
    const { rows, ...continuation } = wholeList(inPeriod, {
      cursor,
      keyOf: ({ id }) => id,
      rowOf,
      cellsOf: rowOf,
      bytes: LIST_BYTES - jsonBytes([row, holidaysShown]),
    });
    return {
      contract: row,
      period: {
        from: formatDay(period.from),
        to: formatDay(period.to),
        entries: inPeriod.length,
        ...dayTotals([{ contract, entries: inPeriod }]),
      },
      entries: rows,
      entriesWithoutDate: countOf(entries, ({ day }) => day === undefined) || undefined,
      holidays: holidaysShown,
      holidaysOmitted: omitted(holidays, holidaysShown),
      ...continuation,
      _meta: { url: row.url, calendar: calendarView({ contract, entries }, everyHoliday, ports, period) },
    };
  },
});
