import { folded } from "../../../domain/contracts/typed-text.ts";
import { failed } from "../../../domain/tool-error.ts";

export interface Field {
  readonly InternalName: string;
  readonly Title: string;
  readonly TypeAsString: string;
}

export interface ListSettings<Key extends string> {
  /** The list's key in the configuration. */
  readonly key: string;
  readonly title: string;
  readonly columns: Readonly<Record<Key, string>>;
}

export type Item = Readonly<Record<string, unknown>>;

export function textOf(cell: unknown): string {
  return typeof cell === "string" || typeof cell === "number" ? String(cell) : "";
}

export function idOf(cell: unknown): number | undefined {
  return typeof cell === "number" && cell > 0 ? cell : undefined;
}

/** No count of days needs these columns, so a list may do without them. */
export const DISPENSABLE: ReadonlySet<string> = new Set([
  "frameworkContract",
  "vendor",
  "hoursPerDay",
  "note",
]);

/** A column that only has another internal name is not absent: leaving it out would hide its data. */
export function isAbsent<Key extends string>(
  list: ListSettings<Key>,
  key: Key,
  fields: readonly Field[],
): boolean {
  return DISPENSABLE.has(key) && !findByLabel(list.columns[key], fields);
}

export function requireColumn<Key extends string>(
  list: ListSettings<Key>,
  key: Key,
  fields: readonly Field[],
): void {
  const name = list.columns[key];
  const field = fields.find(({ InternalName }) => InternalName === name);
  if (field?.TypeAsString.endsWith("Multi")) {
    throw failed(
      "column_unusable",
      `The column "${name}" of "${list.title}" allows several values. Ask an administrator to limit it to one.`,
    );
  }
  if (field) return;
  const similar = findByLabel(name, fields);
  const setting = `contracts.columns.${list.key}.${key}`;
  const fix = similar
    ? `set ${setting} to its internal name, "${similar.InternalName}"`
    : `run "gatehouse setup", or to correct ${setting}`;
  throw failed(
    "column_missing",
    `The list "${list.title}" has no column "${name}". Ask an administrator to ${fix}.`,
  );
}

/** Finds a column by its label or internal name, ignoring spaces and letter case. */
export function findByLabel<Found extends Field>(name: string, fields: readonly Found[]): Found | undefined {
  const withoutSpaces = (text: string): string => folded(text).replaceAll(" ", "");
  return fields.find(({ Title, InternalName }) =>
    [Title, InternalName].map(withoutSpaces).includes(withoutSpaces(name)),
  );
}
