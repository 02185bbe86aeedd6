import { type Grouping, groupsOf, type OfContract } from "../../domain/contracts/groups.ts";
import { jsonBytes, type Paging, pageOf } from "../paging.ts";
import { contractUrl, type Linking } from "./links.ts";
import { excerpt, firstThatFit, LIST_BYTES, omitted, shown } from "./rows.ts";

/**
 * Copilot takes 25 items in an answer, and a manager can have 30 contracts. So the first answer carries the rest of a
 * list as one text, a table that needs a fraction of the space. Rows in full give way to it.
 */

/** The rows kept in full when the list is too long for one answer in any form. */
const LEADING_ROWS = 5;
const CELL_BYTES = 400;

export type Cells = Readonly<Record<string, string | number | boolean | null | undefined>>;

export interface Listing<Item, Row> extends Paging<Item, Row> {
  /** An item's line in the table. A column that is undefined for every item is left out. */
  readonly cellsOf: (item: Item) => Cells;
  /** Fewer or shorter cells, for a list that is otherwise too long. */
  readonly briefCellsOf?: (item: Item) => Cells;
}

export interface Continuation {
  /** The items after the rows: a line of column names, then a line for each, with `|` between cells. */
  readonly moreRows?: string | undefined;
  readonly moreRowsOmitted?: number | undefined;
  readonly nextCursor: string | undefined;
}

export function wholeList<Item, Row>(
  items: readonly Item[],
  listing: Listing<Item, Row>,
): Continuation & { rows: Row[] } {
  const { bytes = LIST_BYTES, cursor, cellsOf, briefCellsOf = cellsOf, keyOf } = listing;
  const page = pageOf(items, { ...listing, bytes });
  if (cursor || page.nextCursor === undefined) return page;

  function splitAt(
    count: number,
    [header = "", ...lines]: readonly string[],
  ): Continuation & { rows: Row[] } {
    const [rows, rest] = [page.rows.slice(0, count), items.slice(count)];
    const more = firstThatFit(lines.slice(count), bytes - jsonBytes([header, rows]));
    return {
      rows,
      moreRows: more.length > 0 ? [header, ...more].join("\n") : undefined,
      moreRowsOmitted: omitted(rest, more),
      nextCursor: rest.slice(0, 1).map(keyOf).join(),
    };
  }

  const [full, brief] = [tableOf(items.map(cellsOf)), tableOf(items.map(briefCellsOf))];
  for (const table of [full, brief]) {
    for (let count = page.rows.length; count > 0; count--) {
      const split = splitAt(count, table);
      if (!split.moreRowsOmitted) return split;
    }
  }
  return splitAt(Math.min(LEADING_ROWS, page.rows.length), brief);
}

export interface PortfolioListing<Item, Row> extends Omit<Listing<Item, Row>, "keyOf"> {
  readonly links: Linking;
  readonly groupBy: Grouping | undefined;
  readonly summaryOf: (items: readonly Item[]) => object;
}

/** A row for each contract or, with `groupBy`, a summary of each group. */
export function contractsOrGroups<Item extends OfContract, Row>(
  items: readonly Item[],
  { links, groupBy, summaryOf, ...listing }: PortfolioListing<Item, Row>,
): Continuation & { contracts?: Row[]; groups?: { key: string | null }[] } {
  if (groupBy === undefined) {
    const { rows, ...rest } = wholeList(items, {
      ...listing,
      keyOf: ({ contract }) => contract.id,
      rowOf: (item) => ({ ...listing.rowOf(item), url: contractUrl(links, item.contract) }),
    });
    return { contracts: rows, ...rest };
  }
  const groups = groupsOf(items, groupBy).map(({ id, key, items }) => ({
    id,
    row: { key: shown(key), ...summaryOf(items) },
  }));
  const { rows, ...rest } = wholeList(groups, {
    cursor: listing.cursor,
    bytes: listing.bytes,
    keyOf: ({ id }) => id,
    rowOf: ({ row }) => row,
    cellsOf: ({ row }) =>
      Object.fromEntries(Object.entries(row).filter(([, cell]) => cell === null || typeof cell !== "object")),
  });
  return { groups: rows, ...rest };
}

/** The header, then a line for each row. An empty cell has no value. */
function tableOf(rows: readonly Cells[]): string[] {
  const columns = [...new Set(rows.flatMap(Object.keys))].filter((column) =>
    rows.some((row) => row[column] !== undefined),
  );
  const text = (cell: Cells[string]): string =>
    excerpt(String(cell ?? ""), CELL_BYTES).replace(/[\\|]/g, "\\$&");
  return [columns, ...rows.map((row) => columns.map((column) => text(row[column])))].map((cells) =>
    cells.join("|"),
  );
}
