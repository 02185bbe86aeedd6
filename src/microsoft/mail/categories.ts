import type { Category } from "../../../domain/inbox/case.ts";
import { withQuery } from "../odata.ts";
import { couldNot, type UpstreamCause } from "../upstream-failure.ts";
import { type Exchange, MAILBOX_ACCESS, messagePath } from "./exchange.ts";

interface Categorised {
  readonly categories?: readonly string[];
  readonly "@odata.etag"?: string;
}

const CATEGORIES: readonly Category[] = ["Completed", "Waiting", "Failed"];
const MOST_WRITES = 2;

export function categoryIn(names: readonly string[], prefix: string): Category | undefined {
  return CATEGORIES.find((each) =>
    names.some((name) => name.toLowerCase() === `${prefix} - ${each}`.toLowerCase()),
  );
}

/** A write replaces the whole list, so it is made on condition that nobody changed the message since it was read. */
export async function categorise(
  exchange: Exchange,
  messageId: string,
  prefix: string,
  category: Category | undefined,
): Promise<void> {
  const ours = CATEGORIES.map((each) => `${prefix} - ${each}`.toLowerCase());
  const isOurs = (name: string): boolean => ours.includes(name.toLowerCase());
  const wanted = category === undefined ? [] : [`${prefix} - ${category}`];

  let cause: UpstreamCause | undefined;
  for (let writes = 0; ; writes++) {
    const item = await exchange.find<Categorised>(messageId, withQuery("", { $select: "categories" }));
    const present = item?.categories ?? [];
    if (item === undefined || present.filter(isOurs).join().toLowerCase() === wanted.join().toLowerCase())
      return;
    if (writes === MOST_WRITES) throw couldNot("set the message's category", cause, MAILBOX_ACCESS);

    const written = await exchange.write({
      method: "PATCH",
      path: messagePath(messageId),
      body: { categories: [...present.filter((name) => !isOurs(name)), ...wanted] },
      headers: { "if-match": item["@odata.etag"] ?? "*" },
    });
    if (written.outcome !== "applied") cause = written.cause;
  }
}
