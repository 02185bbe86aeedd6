import { z } from "zod";
import { CONTRACT_STATUSES } from "../../domain/contracts/contract.ts";
import { formatDayIfAny } from "../../domain/contracts/day.ts";
import type { BookedContract } from "../../domain/contracts/entries.ts";
import { contractorCount, type Group, groupsOf } from "../../domain/contracts/groups.ts";
import { SORTS, sortedBy, subtotalsOf } from "../../domain/contracts/usage.ts";
import { cursor, jsonBytes, nextCursor, pageOf } from "../paging.ts";
import { readTool } from "../tool.ts";
import {
  contractRows,
  count,
  filters,
  groupBy,
  groups,
  includeClosed,
  moreRows,
  oneOf,
  textOrNull,
  usageFilters,
} from "./fields.ts";
import { CITES_CONTRACTS, exportUrlOf } from "./links.ts";
import { overseenWithEntries } from "./overseen.ts";
import type { ContractPorts } from "./ports.ts";
import { contractRow, LIST_BYTES, nameOf, omitted, shown, usageOf } from "./rows.ts";
import { type Cells, contractsOrGroups } from "./whole-list.ts";

/** A subtotal is less than half as long as a contract's row, so this covers every vendor on a page. */
const SUBTOTAL_BYTES = 3_800;

const subtotals = z.array(z.object({ vendor: textOrNull, contracts: count }));

export const listContracts = readTool({
  name: "list_contracts",
  title: "List contracts",
  microsoft: { permissions: ["SharePoint Sites.Selected"], siteRole: "read" },
  description:
    "For managers, HR, finance and site admins: their contracts with days used and left, and totals. By vendor unless sorted. groupBy counts contracts, contractors and days instead. Leaves out Closed contracts unless includeClosed is set.",
  input: {
    ...filters,
    ...usageFilters,
    status: oneOf(CONTRACT_STATUSES).optional(),
    includeClosed,
    sort: oneOf(SORTS).optional(),
    groupBy,
    cursor,
  },
  output: {
    total: count,
    vendors: subtotals.optional(),
    contracts: contractRows.optional(),
    groups,
    moreRows,
    nextCursor,
  },
  citation: CITES_CONTRACTS,
  audited: ["status", "includeClosed", "sort", "groupBy"],

  async run({ status, includeClosed, sort, groupBy, cursor, ...selection }, ports: ContractPorts) {
    const { selected: ofAnyStatus, notes } = await overseenWithEntries(
      { ...selection, includeClosed: status === "Closed" || includeClosed },
      ports,
    );
    const selected = ofAnyStatus.filter(({ contract }) => status === undefined || contract.status === status);
    const byVendor = groupsOf(selected, "vendor");
    const vendors = sort || groupBy ? undefined : subtotalsFor(cursor, byVendor);
    const asksLastBooked = sort === "last_booked" || selection.lastBookedBefore !== undefined;
    const exportUrl = selected[0] && exportUrlOf(ports, "portfolio", { ...selection, status, includeClosed });
    return {
      ...notes,
      exportUrl,
      total: selected.length,
      contractors: contractorCount(selected),
      totals: subtotalsOf(selected),
      vendorCount: byVendor.length,
      vendors,
      vendorsOnOtherPages: vendors && omitted(byVendor, vendors),
      ...contractsOrGroups(sort ? sortedBy(sort, selected) : byVendor.flatMap(({ items }) => items), {
        links: ports,
        groupBy,
        cursor,
        bytes: LIST_BYTES - jsonBytes([vendors, exportUrl]),
        summaryOf,
        rowOf: contractRow,
        cellsOf,
        briefCellsOf(booked) {
          const { contractCode, contractor, ends, lastBooked, remaining, usedPercent } = cellsOf(booked);
          return {
            contractCode,
            contractor,
            ...(asksLastBooked ? { lastBooked } : { ends }),
            remaining,
            usedPercent,
          };
        },
      }),
    };
  },
});

function summaryOf(contracts: readonly BookedContract[]): object {
  const { days, ...apart } = subtotalsOf(contracts);
  return { contracts: contracts.length, contractors: contractorCount(contracts), ...days, ...apart };
}

export function cellsOf(booked: BookedContract): Cells {
  const { id, code, status, vendor, contractor, manager, end, saved } = booked.contract;
  const { onSite, offSite, days } = subtotalsOf([booked]);
  return {
    id,
    contractCode: shown(code) ?? `#${id}`,
    status,
    vendor: shown(vendor),
    contractor: nameOf(contractor),
    manager: nameOf(manager),
    ends: formatDayIfAny(end),
    signedOffThrough: formatDayIfAny(saved?.through) ?? undefined,
    used: days.used,
    onSiteRemaining: onSite.remaining,
    offSiteRemaining: offSite.remaining,
    ...usageOf(booked),
  };
}

/** Every vendor's subtotal if all fit, and otherwise those from this page's first vendor on. */
function subtotalsFor(
  cursor: string | undefined,
  vendors: readonly Group<BookedContract>[],
): z.output<typeof subtotals> {
  const from = (first: number): z.output<typeof subtotals> =>
    pageOf(vendors.slice(first), {
      cursor: undefined,
      keyOf: ({ id }) => id,
      rowOf: ({ key, items }) => {
        const { onSite, offSite } = subtotalsOf(items);
        return { vendor: shown(key), contracts: items.length, onSite, offSite };
      },
      bytes: SUBTOTAL_BYTES,
    }).rows;
  const leading = from(0);
  const atCursor = vendors.findIndex(({ items }) =>
    items.some(({ contract }) => `${contract.id}` === cursor),
  );
  return leading.length < vendors.length && atCursor > 0 ? from(atCursor) : leading;
}
