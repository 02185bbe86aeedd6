import { UpstreamFailure } from "./upstream-failure.ts";

export type Query = Readonly<Record<string, string | number | undefined>>;

/** Text as an OData string literal, for use inside a query value. */
export function literal(text: string): string {
  return `'${text.replaceAll("'", "''")}'`;
}

/** Text as an OData string literal, for use inside a path. */
export function pathLiteral(text: string): string {
  return encodeURIComponent(literal(text));
}

/** A path with its query. Values are encoded here, since the Graph SDK sends them as they are. */
export function withQuery(path: string, query: Query): string {
  const pairs = Object.entries(query).flatMap(([key, value]) =>
    value === undefined ? [] : `${key}=${encodeURIComponent(value)}`,
  );
  return pairs.length === 0 ? path : `${path}?${pairs.join("&")}`;
}

/**
 * Reads a collection page by page. It throws if a page fails or links to another service, so that a partial
 * list is never mistaken for the whole.
 */
export async function* pagesOf<Item>(
  base: string,
  path: string,
  get: (path: string) => Promise<Collection<Item>>,
): AsyncGenerator<Item[]> {
  for (let next = path; ; ) {
    const page = await get(next);
    yield page.value;
    const link = page["@odata.nextLink"] ?? page["odata.nextLink"];
    if (link === undefined) return;
    next = pathOfLink(base, link);
  }
}

export function pathOfLink(base: string, link: string): string {
  if (link.toLowerCase().startsWith(base.toLowerCase())) return link.slice(base.length);
  throw new UpstreamFailure({ status: 400, code: "foreign_next_link" });
}

export interface Collection<Item> {
  readonly value: Item[];
  readonly "@odata.nextLink"?: string;
  readonly "odata.nextLink"?: string;
}

export async function allOf<Item>(pages: AsyncIterable<Item[]>): Promise<Item[]> {
  const collected: Item[][] = [];
  for await (const page of pages) collected.push(page);
  return collected.flat();
}
