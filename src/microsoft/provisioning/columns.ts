import { CONTRACT_STATUSES } from "../../../domain/contracts/contract.ts";
import { ENTRY_TYPES } from "../../../domain/contracts/entries.ts";
import { RECONCILIATION_STATUSES } from "../../../domain/contracts/reconciliation.ts";
import { vocabulary } from "../../../domain/contracts/typed-text.ts";
import type { ContractsConfig } from "../../../endpoints/contract-reads/settings.ts";
import { DISPENSABLE } from "../contracts/columns.ts";
import type { ColumnOf } from "../contracts/site.ts";

export type ListKey = keyof ContractsConfig["lists"];

export interface ColumnDesign {
  readonly kind: "text" | "paragraph" | "choice" | "number" | "date" | "instant" | "person" | "contract";
  readonly choices?: readonly string[];
  /** Shown under the column in forms. */
  readonly hint?: string;
  readonly indexed?: true;
  /** Hidden from the new and edit forms, because only the server fills it. */
  readonly offForms?: true;
}

export interface Column extends ColumnDesign {
  /** The internal name, as configured. */
  readonly name: string;
  /** Where the configuration names it. */
  readonly setting: string;
  /** The tools work without it. */
  readonly isOptional: boolean;
}

/** Other programs may keep the UsedDays columns. The server refreshes them where they exist, and needs none. */
type Needed<Key extends ListKey> = Exclude<ColumnOf<Key>, `${string}UsedDays`>;

const DESIGNS: { readonly [Key in ListKey]: Readonly<Record<Needed<Key>, ColumnDesign>> } = {
  contracts: {
    title: { kind: "text" },
    code: { kind: "text" },
    frameworkContract: { kind: "text" },
    modality: { kind: "text" },
    contractor: { kind: "person", indexed: true },
    manager: { kind: "person", indexed: true },
    vendor: { kind: "text" },
    startDate: { kind: "date" },
    latestExecutionDate: { kind: "date", hint: "The last day on which work may be booked." },
    onSiteTargetDays: { kind: "number", hint: "Enter 0 for none. Empty counts as missing." },
    offSiteTargetDays: { kind: "number", hint: "Enter 0 for none. Empty counts as missing." },
    hoursPerDay: { kind: "number" },
    country: { kind: "text", hint: "A name, or a code such as GB. It decides which holidays apply." },
    status: { kind: "choice" },
    reconciliationStatus: { kind: "choice", choices: RECONCILIATION_STATUSES, offForms: true },
    reconciliationDetails: { kind: "paragraph", offForms: true },
    reconciledAt: { kind: "instant", offForms: true },
    reconciledBy: { kind: "person", offForms: true },
    reconciledThrough: { kind: "date", offForms: true },
    reconciledFingerprint: { kind: "paragraph", offForms: true },
  },
  entries: {
    title: { kind: "text" },
    contract: { kind: "contract", indexed: true },
    date: { kind: "date", indexed: true },
    type: { kind: "choice" },
    note: { kind: "text" },
  },
  holidays: {
    title: { kind: "text" },
    date: { kind: "date", indexed: true },
    country: { kind: "text", hint: "A name, a code such as GB, or * for every country." },
  },
};

/** The columns that a list must have, under their configured names. */
export function columnsOf(list: ListKey, config: ContractsConfig): Column[] {
  const designs: Readonly<Record<string, ColumnDesign | undefined>> = DESIGNS[list];
  const ownChoices: Readonly<Record<string, Pick<ColumnDesign, "choices">>> = {
    status: { choices: Object.values(vocabulary(CONTRACT_STATUSES, config.statuses).written) },
    type: { choices: Object.values(vocabulary(ENTRY_TYPES, config.entryTypes).written) },
  };
  return Object.entries(config.columns[list]).flatMap(([key, name]) => {
    const design = designs[key];
    const isOptional =
      DISPENSABLE.has(key) || ["modality", "reconciledThrough", "reconciledFingerprint"].includes(key);
    const setting = `contracts.columns.${list}.${key}`;
    return design ? { ...design, ...ownChoices[key], name, setting, isOptional } : [];
  });
}
