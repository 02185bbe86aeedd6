import { boundsOf, type Contract, type ContractStatus, isClosedOn } from "../contract.ts";
import { parseCountry } from "../countries.ts";
import { type Day, formatDay, formatDayIfAny, includes } from "../day.ts";
import { type Entry, type EntryItem, type EntryType, worthOf } from "../entries.ts";
import { groupBy, sumOf } from "../grouping.ts";
import { folded, type Vocabulary } from "../typed-text.ts";
import { type Cell, type Parsed, readText } from "./cells.ts";
import type { Doubled } from "./doubles.ts";
import type { ColumnRule, Remark, Row, Table } from "./table.ts";

export interface ContractValues {
  readonly code: string;
  readonly title: string;
  readonly frameworkContract: string;
  readonly modality: string;
  readonly contractor: string;
  readonly manager: string;
  readonly vendor: string;
  readonly startDate: Day;
  readonly latestExecutionDate: Day;
  readonly onSiteTargetDays: number;
  readonly offSiteTargetDays: number;
  readonly hoursPerDay: number;
  readonly country: string;
  readonly status: ContractStatus;
}

export interface EntryValues {
  readonly code: string;
  readonly date: Day;
  readonly type: EntryType;
  readonly note: string;
}

/** What a file would do to a list. A row with a problem is neither to add nor present. */
export interface Plan<Addition> {
  readonly toAdd: Addition[];
  /** The numbers of the rows that the list already has. */
  readonly present: number[];
  readonly problems: Remark[];
  readonly warnings: Remark[];
}

export interface NewEntry extends Omit<EntryValues, "code" | "note"> {
  readonly number: number;
  readonly contractId: number;
  readonly note: string | undefined;
}

const MOST_TARGET_DAYS = 100_000;
const NEEDED_UNLESS_DRAFT = [
  "contractor",
  "manager",
  "startDate",
  "latestExecutionDate",
  "onSiteTargetDays",
  "offSiteTargetDays",
] as const;

function readAddress({ text }: Cell): Parsed<string> {
  const [, address] = /^(?:[^<>@]*<|mailto:)?([^\s<>@,;:]+@[^\s<>@,;]+\.[\p{L}\d-]+)>?$/u.exec(text) ?? [];
  return address?.toLowerCase() ?? { problem: "is not one mail address." };
}

function choiceRule({ parse, written }: Vocabulary<string>, setting: string): ColumnRule {
  const problem = `is none of ${Object.values(written).join(", ")}. Correct it, or add the word to ${setting}.`;
  return { read: ({ text }) => parse(text) ?? { problem }, isRequired: true };
}

export function contractRules(
  statuses: Vocabulary<ContractStatus>,
): Record<keyof ContractValues, ColumnRule> {
  const problem = "is not the name of one country. Write its two-letter code, such as GB.";
  return {
    code: { read: readText, isRequired: true, dropsPlaceholders: true },
    title: { read: readText },
    frameworkContract: { read: readText, dropsPlaceholders: true },
    modality: { read: readText },
    contractor: { read: readAddress, isRequired: true },
    manager: { read: readAddress, isRequired: true },
    vendor: { read: readText, dropsPlaceholders: true },
    startDate: { read: "date", isRequired: true },
    latestExecutionDate: { read: "date", isRequired: true },
    onSiteTargetDays: { read: "amount", most: MOST_TARGET_DAYS, isRequired: true },
    offSiteTargetDays: { read: "amount", most: MOST_TARGET_DAYS, isRequired: true },
    hoursPerDay: { read: "amount", most: 24 },
    country: { read: ({ text }) => parseCountry(text) ?? { problem } },
    status: choiceRule(statuses, "contracts.statuses"),
  };
}

export function entryRules(types: Vocabulary<EntryType>): Record<keyof EntryValues, ColumnRule> {
  return {
    code: { read: readText, isRequired: true },
    date: { read: "date", isRequired: true },
    type: choiceRule(types, "contracts.entryTypes"),
    note: { read: readText },
  };
}

function emptyCells<Values>(
  table: Table<Values>,
  row: Row<Values>,
  keys: readonly (keyof Values)[],
): Remark[] {
  return keys
    .filter((key) => row.values[key] === undefined && !row.unread.has(key))
    .map((key) => table.remark(row, key, "The cell needs a value."));
}

/** Finds contracts by code. `similar` differs only in leading zeros, which Excel drops when it opens a CSV file. */
function byCode(contracts: readonly Contract[]): (code: string) => { same: Contract[]; similar?: Contract } {
  const bare = (code = ""): string => folded(code).replace(/^0+(?=\d+$)/, "");
  const groups = groupBy(contracts, ({ code }) => bare(code));
  return (code) => {
    const group = groups.get(bare(code)) ?? [];
    return { same: group.filter((each) => folded(each.code ?? "") === folded(code)), similar: group[0] };
  };
}

function differences(
  values: Partial<ContractValues>,
  contract: Contract,
  idOf: (address: string) => number | undefined,
): (keyof ContractValues)[] {
  const listed = {
    ...contract,
    startDate: contract.start,
    latestExecutionDate: contract.end,
    onSiteTargetDays: contract.target.onSite,
    offSiteTargetDays: contract.target.offSite,
  };
  return (Object.keys(values) as (keyof ContractValues)[]).filter((key) => {
    if (key === "contractor" || key === "manager") return idOf(values[key] ?? "") !== contract[key]?.id;
    return folded(String(values[key])) !== folded(String(listed[key]));
  });
}

/** A contract is known by its code. `idOf` gives the site's number for someone it already knows. */
export function planContracts(
  table: Table<ContractValues>,
  contracts: readonly Contract[],
  idOf: (address: string) => number | undefined,
): Plan<Row<ContractValues>> {
  const plan: Plan<Row<ContractValues>> = { toAdd: [], present: [], problems: [], warnings: [] };
  const find = byCode(contracts);
  const rowsByCode = groupBy(table.rows, ({ values }) => folded(values.code ?? ""));
  for (const row of table.rows) {
    const { code, status, hoursPerDay, startDate = -Infinity, latestExecutionDate = Infinity } = row.values;
    const problems = emptyCells(table, row, [
      "code",
      "status",
      ...(status === "Draft" ? [] : NEEDED_UNLESS_DRAFT),
    ]);
    const object = (key: keyof ContractValues, message: string): void =>
      void problems.push(table.remark(row, key, message));
    const [first = row] = code === undefined ? [] : (rowsByCode.get(folded(code)) ?? []);
    const { same: [listed] = [], similar } = code === undefined ? {} : find(code);
    if (first !== row) object("code", `Row ${first.number} has the same code. Remove or correct one.`);
    if (similar && !listed && !code?.startsWith("0")) {
      object(
        "code",
        `The list has "${similar.code}", so Excel may have dropped leading zeros. Format the column as text.`,
      );
    }
    if (latestExecutionDate < startDate) object("latestExecutionDate", "The contract ends before it starts.");
    if (hoursPerDay === 0) object("hoursPerDay", "A day cannot have 0 hours. Correct it, or leave it empty.");

    plan.problems.push(...problems);
    if (problems.length > 0 || row.unread.size > 0) continue;
    if (!listed) {
      plan.toAdd.push(row);
      continue;
    }
    plan.present.push(row.number);
    for (const key of differences(row.values, listed, idOf)) {
      plan.warnings.push(
        table.remark(row, key, "The list has another value for this contract, and keeps it."),
      );
    }
  }
  return plan;
}

/** A day's work is counted over all of one contractor's contracts. */
function calendarOf({ id, contractor }: Contract): string {
  return contractor ? `person ${contractor.id}` : `contract ${id}`;
}

/** The contracts whose entries bear on this file. */
export function contractsInvolved(table: Table<EntryValues>, contracts: readonly Contract[]): Contract[] {
  const find = byCode(contracts);
  const calendars = new Set(table.rows.flatMap(({ values }) => find(values.code ?? "").same.map(calendarOf)));
  return contracts.filter((contract) => calendars.has(calendarOf(contract)));
}

/** An entry is known by its contract, date and type. A date holds one day's work at most, in one or two entries. */
export function planEntries(
  table: Table<EntryValues>,
  contracts: readonly Contract[],
  entries: readonly EntryItem[],
): Plan<NewEntry> & { doubled: Doubled[] } {
  const plan: Plan<NewEntry> = { toAdd: [], present: [], problems: [], warnings: [] };
  const doubled: Doubled[] = [];
  const find = byCode(contracts);
  const calendars = new Map(contracts.map((contract) => [contract.id, calendarOf(contract)]));
  const dateKey = ({ contractId = 0, day }: Entry): string => `${calendars.get(contractId)} ${day}`;
  const inList = groupBy(entries, dateKey);
  const inFile = new Map<string, (Entry & { number: number; isNew: boolean })[]>();

  for (const row of table.rows) {
    const { number, values } = row;
    const { code, date, type, note } = values;
    const object = (key: keyof EntryValues, message: string): void =>
      void plan.problems.push(table.remark(row, key, message));
    plan.problems.push(...emptyCells(table, row, ["code", "date", "type"]));
    if (code === undefined) continue;
    const {
      same: [contract, another],
      similar,
    } = find(code);
    if (another) object("code", `Several contracts have the code "${code}". Give each its own in the list.`);
    if (!contract) {
      const remedy = similar
        ? `The list has "${similar.code}": check the leading zeros.`
        : "Import the contracts first.";
      object("code", `No contract has the code "${code}". ${remedy}`);
    }
    if (!contract || another || date === undefined || type === undefined) continue;

    const entry = { contractId: contract.id, day: date, type };
    const isSame = (other: Entry): boolean => other.contractId === contract.id && other.type === type;
    const [listed, earlier] = [inList.get(dateKey(entry)) ?? [], inFile.get(dateKey(entry)) ?? []];
    const [match, copy] = listed.filter(isSame);
    const repeated = earlier.find(isSame);
    const added = earlier.filter(({ isNew }) => isNew);
    const warn = (key: keyof EntryValues, message: string): void =>
      void plan.warnings.push(table.remark(row, key, message));

    if (repeated) {
      object(
        "date",
        `Row ${repeated.number} has the same contract, date and type. Remove one, or make them a full day.`,
      );
    } else if (match) {
      plan.present.push(number);
      inFile.set(dateKey(entry), [...earlier, { ...entry, number, isNew: false }]);
      if (note !== undefined && note !== match.note)
        warn("note", "The list has another note for this entry, and keeps it.");
      if (copy || sumOf(listed, worthOf) > 1) {
        warn("date", "The list has this date booked twice. Remove the extra entry there.");
        if (!isClosedOn(contract, date)) doubled.push({ number, listed, matches: listed.filter(isSame) });
      }
    } else if (isClosedOn(contract, date)) {
      const through = formatDayIfAny(contract.saved?.through);
      object(
        "date",
        `The contract is signed off through ${through}. Its manager or a site admin can reopen it.`,
      );
    } else if (!includes(boundsOf(contract), date)) {
      const [from, to] = [contract.start, contract.end].map((day) => formatDayIfAny(day) ?? "an open date");
      object("date", `${formatDay(date)} is outside the contract, which runs from ${from} to ${to}.`);
    } else if (sumOf([...listed, ...added, entry], worthOf) > 1) {
      const others = [
        ...listed.map(({ id }) => `item ${id} of the list`),
        ...added.map((each) => `row ${each.number}`),
      ];
      object(
        "date",
        `With ${others.join(" and ")}, the contractor has more than one day's work on ${formatDay(date)}.`,
      );
    } else {
      inFile.set(dateKey(entry), [...earlier, { ...entry, number, isNew: true }]);
      if (row.unread.size === 0) plan.toAdd.push({ number, contractId: contract.id, date, type, note });
    }
  }
  return { ...plan, doubled };
}
