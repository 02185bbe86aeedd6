import { z } from "zod";
import type { BookedContract } from "../../domain/contracts/entries.ts";
import { type Group, groupsOf } from "../../domain/contracts/groups.ts";
import { subtotalsOf } from "../../domain/contracts/usage.ts";
import { cursor, jsonBytes, nextCursor, pageOf } from "../paging.ts";
import { readTool } from "../tool.ts";
import { contractRows, count, filters, includeClosed, textOrNull } from "./fields.ts";
import { overseenWithEntries } from "./overseen.ts";
import type { ContractPorts } from "./ports.ts";
import { contractRow, LIST_BYTES, omitted, shown } from "./rows.ts";

/** A subtotal is less than half as long as a contract's row, so this covers every vendor on a page. */
const SUBTOTAL_BYTES = 3_800;

export const listContracts = readTool({
  name: "list_contracts",
  title: "List contracts",
  microsoft: { permissions: ["SharePoint Sites.Selected"], siteRole: "read" },
  description:
    "For contract managers, HR and site admins: the contracts they oversee, ordered by vendor, with totals and a subtotal per vendor that count every page. Vendor null means no vendor. Leaves out Closed contracts unless includeClosed is set.",
  input: { ...filters, includeClosed, cursor },
  output: {
    total: count,
    vendors: z.array(z.object({ vendor: textOrNull, contracts: count })),
    contracts: contractRows,
    nextCursor,
  },
  audited: ["includeClosed"],

  async run({ cursor, ...selection }, ports: ContractPorts) {
    const { selected, notes } = await overseenWithEntries(selection, ports);
    const groups = groupsOf(selected, "vendor");

    const leading = subtotalsThatFit(groups);
    const atCursor = groups.findIndex((group) =>
      group.items.some(({ contract }) => `${contract.id}` === cursor),
    );
    const vendors =
      leading.length < groups.length && atCursor > 0 ? subtotalsThatFit(groups.slice(atCursor)) : leading;

    const page = pageOf(
      groups.flatMap((group) => group.items),
      {
        cursor,
        keyOf: ({ contract }) => contract.id,
        rowOf: contractRow,
        bytes: LIST_BYTES - jsonBytes(vendors),
      },
    );
    return {
      ...notes,
      total: selected.length,
      totals: subtotalsOf(selected),
      vendorCount: groups.length,
      vendors,
      vendorsOnOtherPages: omitted(groups, vendors),
      contracts: page.rows,
      nextCursor: page.nextCursor,
    };
  },
});

function subtotalsThatFit(
  groups: readonly Group<BookedContract>[],
): { vendor: string | null; contracts: number }[] {
  return pageOf(groups, {
    cursor: undefined,
    keyOf: ({ id }) => id,
    rowOf: ({ key, items }) => {
      const { onSite, offSite } = subtotalsOf(items);
      return { vendor: shown(key), contracts: items.length, onSite, offSite };
    },
    bytes: SUBTOTAL_BYTES,
  }).rows;
}
