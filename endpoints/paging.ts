import { z } from "zod";
import { refused } from "../domain/tool-error.ts";
import { textUpTo } from "./arguments.ts";

const MAX_ROWS = 25;
/** Leaves room for the totals in an answer of about 10 kB, above which Copilot and Codex truncate. */
const ROW_BYTES = 9_000;

export const cursor = textUpTo(1024).optional().describe("nextCursor from the previous answer.");
export const nextCursor = z.string().optional();

export interface Page<Row> {
  readonly rows: Row[];
  readonly nextCursor: string | undefined;
}

export interface Paging<Item, Row> {
  readonly cursor: string | undefined;
  /** Unique within the list. */
  readonly keyOf: (item: Item) => string | number;
  /** Called only for the items on the page. */
  readonly rowOf: (item: Item) => Row;
  /** Lower this when the rest of the answer is large. */
  readonly bytes?: number;
}

const encoder = new TextEncoder();

export function jsonBytes(value: unknown): number {
  return encoder.encode(JSON.stringify(value)).length;
}

/**
 * One page of a list that is read again in every call. The cursor names the next item, not its position,
 * so nothing is skipped when earlier items leave the list, such as mail that was just handled.
 */
export function pageOf<Item, Row>(items: readonly Item[], paging: Paging<Item, Row>): Page<Row> {
  const cursorOf = (item: Item): string => String(paging.keyOf(item));
  const start = paging.cursor ? items.findIndex((item) => cursorOf(item) === paging.cursor) : 0;
  if (start < 0) {
    throw refused(
      "invalid_input",
      "cursor: not in this list, or the list has changed. Call again without it.",
    );
  }

  const rows: Row[] = [];
  let bytesLeft = paging.bytes ?? ROW_BYTES;
  for (const item of items.slice(start, start + MAX_ROWS)) {
    const row = paging.rowOf(item);
    bytesLeft -= jsonBytes(row);
    if (bytesLeft < 0 && rows.length > 0) break;
    rows.push(row);
  }
  const next = items[start + rows.length];
  return { rows, nextCursor: next === undefined ? undefined : cursorOf(next) };
}
