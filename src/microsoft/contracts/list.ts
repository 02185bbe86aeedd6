import { failed } from "../../../domain/tool-error.ts";
import { pathLiteral, withQuery } from "../odata.ts";
import { ifFound, type Written } from "../requests.ts";
import type { Headers, Service } from "../service.ts";
import { UpstreamFailure } from "../upstream-failure.ts";
import { type Field, type Item, idOf, isAbsent, type ListSettings, requireColumn } from "./columns.ts";
import { once } from "./promises.ts";

/** SharePoint refuses a filter whose first condition matches more items than this. */
const THRESHOLD = 5_000;
const MAX_RANGES = 400;
/** With more conditions than this, the URL is longer than SharePoint accepts. */
export const MAX_ALTERNATIVES = 40;
/** Up to this many requests run in parallel, so fewer would save no time. */
const PARALLEL_REQUESTS = 8;

/** An item comes with its version, `odata.etag`, only when metadata is asked for. */
export const WITH_VERSIONS = { accept: "application/json;odata=minimalmetadata" };

export interface ListQuery<Key extends string, Row> {
  /** The columns to check if the read fails, so that the error can name a missing one. */
  readonly needs: readonly Key[];
  readonly select: readonly string[];
  readonly expand?: readonly string[];
  readonly headers?: Headers;
  /** Runs page by page, so that what SharePoint sent is never held all at once. */
  readonly rowOf: (item: Item) => Row;
}

/** One list, read without meeting SharePoint's threshold. */
export interface List<Key extends string> {
  readonly title: string;
  /** A column's name in queries and items. A lookup's id is under this name with `Id` added. */
  readonly property: (key: Key) => string;
  readonly fields: () => Promise<readonly Field[]>;
  /** Fails, naming the column and the fix, if one is not there. */
  readonly requireColumns: (keys: readonly Key[]) => Promise<void>;
  /** Whether the list does without a column that it may do without. */
  readonly doesWithout: (key: Key) => Promise<boolean>;
  /** Filters that together cover the list as it is now, each within the threshold. */
  readonly idRanges: () => Promise<string[]>;
  readonly read: <Row>(listQuery: ListQuery<Key, Row>, filter?: string) => Promise<Row[]>;
  /** Reads the ranges in parallel. */
  readonly scan: <Row>(listQuery: ListQuery<Key, Row>, ranges: readonly string[]) => Promise<Row[]>;
  readonly readByLookup: <Row>(listQuery: ListQuery<Key, Row>, lookup: Lookup<Key>) => Promise<Row[]>;
  readonly add: (values: Item) => Promise<Written>;
  /** SharePoint answers 412 if the item is no longer at this version. */
  readonly update: (id: number, values: Item, version: string) => Promise<Written>;
  readonly recycle: (id: number, version?: string) => Promise<Written>;
}

export interface Lookup<Key> {
  readonly column: Key;
  readonly ids: readonly number[];
  readonly idsPerRequest: number;
  /** A further condition. It never comes first: half of a date range can match more than the threshold allows. */
  readonly filter?: string | undefined;
}

function isOverThreshold(error: unknown): boolean {
  return error instanceof UpstreamFailure && error.upstream.code.includes("SPQueryThrottledException");
}

/** Filters that together match each of these ids once. */
export function anyOf(name: string, ids: readonly number[], idsPerFilter: number): string[] {
  const conditions = [...new Set(ids)].map((id) => `${name} eq ${id}`);
  return Array.from({ length: Math.ceil(conditions.length / idsPerFilter) }, (_, index) =>
    conditions.slice(index * idsPerFilter, (index + 1) * idsPerFilter).join(" or "),
  );
}

export function listPath(title: string): string {
  return `web/lists/getbytitle(${pathLiteral(title)})`;
}

export function openList<Key extends string>(site: Service, settings: ListSettings<Key>): List<Key> {
  const { title, columns } = settings;
  const path = listPath(title);
  const property = (key: Key): string => columns[key].replace(/^_/, "OData__");

  const fields = once(async () => {
    const query = withQuery(`${path}/fields`, { $select: "InternalName,Title,TypeAsString" });
    const found = await ifFound(site.get<{ value: Field[] }>(query));
    if (found) return found.value;
    throw failed(
      "list_missing",
      `The site has no list called "${title}" that this account can read. Ask an administrator to run "gatehouse setup", or to correct contracts.siteUrl or contracts.lists.${settings.key}.`,
    );
  });

  async function requireColumns(keys: readonly Key[]): Promise<void> {
    const present = await fields();
    for (const key of keys) requireColumn(settings, key, present);
  }

  /** SharePoint's error for a missing list or column is localised, so after a failure the columns are checked. */
  async function withColumnCheck<Result>(needs: readonly Key[], request: Promise<Result>): Promise<Result> {
    try {
      return await request;
    } catch (error) {
      const isRejection = error instanceof UpstreamFailure && [400, 404, 500].includes(error.upstream.status);
      if (isRejection && !isOverThreshold(error)) await requireColumns(needs);
      throw error;
    }
  }

  async function readPages<Row>(listQuery: ListQuery<Key, Row>, filter: string | undefined): Promise<Row[]> {
    const query = withQuery(`${path}/items`, {
      $select: listQuery.select.join(","),
      $expand: listQuery.expand?.join(","),
      $filter: filter,
      $top: THRESHOLD,
    });
    const rows: Row[] = [];
    for await (const page of site.pages<Item>(query, listQuery.headers))
      rows.push(...page.map(listQuery.rowOf));
    return rows;
  }

  async function inParallel<Row>(
    listQuery: ListQuery<Key, Row>,
    filters: readonly (string | undefined)[],
  ): Promise<Row[]> {
    const parts = Promise.all(filters.map((filter) => readPages(listQuery, filter)));
    // `flat` copies row by row, which takes many times as long.
    return new Array<Row>().concat(...(await withColumnCheck(listQuery.needs, parts)));
  }

  async function idRanges(): Promise<string[]> {
    const query = withQuery(`${path}/items`, { $select: "Id", $orderby: "Id desc", $top: 1 });
    const { value } = await withColumnCheck([], site.get<{ value: Item[] }>(query));
    const length = Math.ceil((idOf(value[0]?.Id) ?? 0) / THRESHOLD);
    if (length > MAX_RANGES) {
      throw failed(
        "list_too_large",
        `"${title}" has held more than ${MAX_RANGES * THRESHOLD} items, which is too many to read in one call. Ask an administrator to move the current ones to a new list.`,
      );
    }
    return Array.from(
      { length },
      (_, index) => `Id gt ${index * THRESHOLD} and Id le ${(index + 1) * THRESHOLD}`,
    );
  }

  /** An index may be missing, and on a lookup column SharePoint does not always use the one there is. */
  async function orReadByRanges<Row>(
    direct: Promise<Row[]>,
    byRanges: (ranges: string[]) => Promise<Row[]>,
  ): Promise<Row[]> {
    try {
      return await direct;
    } catch (error) {
      if (!isOverThreshold(error)) throw error;
      return byRanges(await idRanges());
    }
  }

  const within = (ranges: readonly string[], filter: string | undefined): string[] =>
    ranges.map((range) => (filter === undefined ? range : `${range} and (${filter})`));

  async function readByLookup<Row>(
    listQuery: ListQuery<Key, Row>,
    { column, ids, idsPerRequest, filter }: Lookup<Key>,
  ): Promise<Row[]> {
    const name = `${property(column)}Id`;
    const wanted = new Set<unknown>(ids);
    const batches = anyOf(name, ids, idsPerRequest);
    const filterByRanges = async (ranges: string[]): Promise<Row[]> => {
      const alternatives = wanted.size <= MAX_ALTERNATIVES ? batches.join(" or ") : undefined;
      const rowOf = (item: Item): Row[] => (wanted.has(item[name]) ? [listQuery.rowOf(item)] : []);
      return (await inParallel({ ...listQuery, rowOf }, within(within(ranges, alternatives), filter))).flat();
    };
    const ranges = batches.length > PARALLEL_REQUESTS ? await idRanges() : undefined;
    if (ranges && ranges.length < batches.length) return filterByRanges(ranges);
    return orReadByRanges(
      inParallel(
        listQuery,
        within(
          batches.map((batch) => (filter ? `(${batch})` : batch)),
          filter,
        ),
      ),
      filterByRanges,
    );
  }

  const post = (suffix: string, body?: Item, headers?: Headers): Promise<Written> =>
    site.write({ method: "POST", path: `${path}/${suffix}`, body, headers });

  return {
    title,
    property,
    fields,
    requireColumns,
    doesWithout: async (key) => isAbsent(settings, key, await fields()),
    idRanges,
    read: (listQuery, filter) =>
      orReadByRanges(inParallel(listQuery, [filter]), (ranges) =>
        inParallel(listQuery, within(ranges, filter)),
      ),
    scan: inParallel,
    readByLookup,
    add: (values) => post("items", values),
    update: (id, values, version) =>
      post(`items(${id})`, values, { "x-http-method": "MERGE", "if-match": version }),
    recycle: (id, version = "*") => post(`items(${id})/recycle()`, undefined, { "if-match": version }),
  };
}
