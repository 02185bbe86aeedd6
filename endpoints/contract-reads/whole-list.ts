import { jsonBytes, type Paging, pageOf } from "../paging.ts";
import { excerpt, firstThatFit, LIST_BYTES, omitted } from "./rows.ts";

/**
 * Copilot takes 25 items in an answer, and a manager can have 30 contracts. So the first answer carries the rest of a
 * list as one text, a table that needs a fraction of the space. Rows in full give way to it, down to a few.
 */

const FEWEST_ROWS = 3;
const CELL_BYTES = 400;

export type Cells = Readonly<Record<string, string | number | boolean | null | undefined>>;

export interface Listing<Item, Row> extends Paging<Item, Row> {
  /** An item's line in the table. A column that is undefined for every item is left out. */
  readonly cellsOf: (item: Item) => Cells;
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
  const { bytes = LIST_BYTES, cursor, cellsOf, keyOf } = listing;
  const page = pageOf(items, { ...listing, bytes });
  if (cursor || page.nextCursor === undefined) return page;

  const [header = "", ...lines] = tableOf(items.map(cellsOf));
  const linesAfter = (rows: readonly Row[]): string[] =>
    firstThatFit(lines.slice(rows.length), bytes - jsonBytes([header, rows]));
  const rows = [...page.rows];
  while (rows.length > FEWEST_ROWS && rows.length + linesAfter(rows).length < items.length) rows.pop();

  const [rest, more] = [items.slice(rows.length), linesAfter(rows)];
  return {
    rows,
    moreRows: more.length > 0 ? [header, ...more].join("\n") : undefined,
    moreRowsOmitted: omitted(rest, more),
    nextCursor: rest.slice(0, 1).map(keyOf).join(),
  };
}

/** The header, then a line for each row. An empty cell has no value. */
export function tableOf(rows: readonly Cells[]): string[] {
  const columns = [...new Set(rows.flatMap(Object.keys))].filter((column) =>
    rows.some((row) => row[column] !== undefined),
  );
  const text = (cell: Cells[string]): string =>
    excerpt(String(cell ?? ""), CELL_BYTES).replace(/[\\|]/g, "\\$&");
  return [columns, ...rows.map((row) => columns.map((column) => text(row[column])))].map((cells) =>
    cells.join("|"),
  );
}
