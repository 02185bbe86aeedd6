import { z } from "zod";
import { byPlace, type Contract, idsOf } from "../../domain/contracts/contract.ts";
import { formatDay, formatDayIfAny } from "../../domain/contracts/day.ts";
import { type BookedContract, withEntries } from "../../domain/contracts/entries.ts";
import { type WorkCalendars, workCalendars } from "../../domain/contracts/holidays.ts";
import { paceOf, runOutOf, runwayOf } from "../../domain/contracts/pace.ts";
import { compareContracts, stillOpen } from "../../domain/contracts/selection.ts";
import { isContractorOf, rolesOf, visibleTo } from "../../domain/contracts/visibility.ts";
import { cursor, nextCursor, pageOf } from "../paging.ts";
import { readTool } from "../tool.ts";
import { contractRows, count, includeClosed, moreRows } from "./fields.ts";
import { CITES_CONTRACTS, contractUrl } from "./links.ts";
import { cellsOf } from "./list-contracts.ts";
import type { ContractPorts } from "./ports.ts";
import { contractRow, shown } from "./rows.ts";
import { type Cells, wholeList } from "./whole-list.ts";

/** About as many as one answer can hold. */
const MOST_WITH_DAYS = 150;

export const getMyContracts = readTool({
  name: "get_my_contracts",
  title: "My contracts",
  microsoft: { permissions: ["SharePoint Sites.Selected"], siteRole: "read" },
  description:
    "The user's roles, today's date, and the contracts they may see, their own first, with target, used and remaining days, how far each is signed off, and when their own run out. Leaves out Closed contracts unless includeClosed is set.",
  input: { includeClosed, cursor },
  output: {
    roles: z.array(z.string()),
    today: z.string(),
    total: count,
    contracts: contractRows,
    moreRows,
    nextCursor,
  },
  citation: CITES_CONTRACTS,
  audited: ["includeClosed"],

  async run({ includeClosed, cursor }, ports: ContractPorts) {
    const { viewer, contracts } = await ports.contracts.candidates();
    const visible = visibleTo(viewer, contracts);
    const listed = (includeClosed ? visible : stillOpen(visible)).sort(
      (a, b) =>
        Number(isContractorOf(viewer, b)) - Number(isContractorOf(viewer, a)) || compareContracts(a, b),
    );

    // If the list is too long for one answer, entries are read only for the contracts that can reach this page.
    const isWhole = !cursor && listed.length <= MOST_WITH_DAYS;
    const reach = isWhole
      ? listed
      : pageOf(listed, { cursor, keyOf: ({ id }) => id, rowOf: (row) => row, bytes: Infinity }).rows;
    const isBookable = (contract: Contract): boolean =>
      isContractorOf(viewer, contract) && contract.status === "Active";
    const [entries, holidays] = await Promise.all([
      ports.entries.of(idsOf(reach)),
      reach.some(isBookable) ? ports.holidays() : [],
    ]);
    const calendars = workCalendars(holidays, ports.weekends);
    const briefCellsOf = (booked: BookedContract): Cells => {
      const { id, contractCode, signedOffThrough, remaining } = cellsOf(booked);
      return { id, contractCode, signedOffThrough, remaining: isWhole ? remaining : undefined };
    };
    const { rows, ...continuation } = wholeList(withEntries(listed, entries), {
      cursor,
      cellsOf: isWhole ? cellsOf : briefCellsOf,
      briefCellsOf,
      keyOf: ({ contract }) => contract.id,
      rowOf: (booked) => ({
        ...contractRow(booked),
        signedOffThrough: formatDayIfAny(booked.contract.saved?.through),
        url: contractUrl(ports, booked.contract),
        frameworkContract: shown(booked.contract.frameworkContract),
        modality: shown(booked.contract.modality) ?? undefined,
        hoursPerDay: booked.contract.hoursPerDay ?? null,
        bookable: isBookable(booked.contract),
        ...(isBookable(booked.contract) && runOutFields(booked, calendars, ports)),
      }),
    });
    return {
      roles: rolesOf(viewer, visible),
      today: formatDay(ports.today),
      total: listed.length,
      contracts: rows,
      ...continuation,
    };
  },
});

/** The same dates as the health check gives, without its colours. */
function runOutFields(
  booked: BookedContract,
  calendars: WorkCalendars,
  { today, thresholds }: ContractPorts,
): object {
  const { contract } = booked;
  const settlingWorkingDays = thresholds?.settlingWorkingDays ?? 0;
  const pace = paceOf(booked, { today, calendar: calendars(contract.country), settlingWorkingDays });
  const runway = runwayOf(contract, pace, today);
  if (typeof runway === "string") return { runsOutOn: null, runway: { reason: runway } };
  return {
    runsOutOn: formatDayIfAny(runway.runsOut),
    runway: {
      lastsToEnd: runway.runsOut === undefined || runway.runsOut >= (contract.end ?? Infinity),
      ...byPlace((place) => formatDayIfAny(runOutOf(contract, pace, place))),
    },
  };
}
