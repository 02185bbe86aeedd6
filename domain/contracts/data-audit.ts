import { type Contract, type Person, type RequiredField } from "./contract.ts";
import { countOf, groupBy, percentOf, sumOf } from "./grouping.ts";
import { compareText, folded } from "./typed-text.ts";

/** Worst first. */
export const COMPLETENESS = ["Empty", "Partial", "Complete"] as const;
export type Completeness = (typeof COMPLETENESS)[number];

export interface FillBands {
  readonly greenFromPercent: number;
  readonly amberFromPercent: number;
}

export interface Score {
  readonly total: number;
  readonly complete: number;
  readonly partial: number;
  readonly empty: number;
  readonly filledCells: number;
  readonly cells: number;
  /** There is no score without contracts. */
  readonly scorePercent: number | null;
}

export interface FillRate {
  readonly field: RequiredField;
  readonly filled: number;
  readonly percent: number;
  readonly status: "Green" | "Amber" | "Red";
}

export function filledFields(contract: Contract): number {
  return contract.fields.length - contract.missing.length;
}

/** Lists `code` among the invalid fields of contracts that share one. Pass only contracts that the caller may see. */
export function withSharedCodes(contracts: readonly Contract[]): Contract[] {
  const byCode = groupBy(contracts, ({ code }) => folded(code ?? ""));
  return contracts.map((contract) => {
    const { code, missing, impossible } = contract;
    const isShared =
      code !== undefined && !missing.includes("code") && byCode.get(folded(code))?.length !== 1;
    return isShared ? { ...contract, impossible: ["code", ...impossible] } : contract;
  });
}

/** `withSharedCodes` is the only place that marks a code as invalid. */
export function sharesCode(contract: Contract): boolean {
  return contract.impossible.includes("code");
}

export function completenessOf(contract: Contract): Completeness {
  if (contract.missing.length === 0 && !sharesCode(contract)) return "Complete";
  return filledFields(contract) === 0 ? "Empty" : "Partial";
}

export function scoreOf(contracts: readonly Contract[]): Score {
  const count = (status: Completeness): number =>
    countOf(contracts, (contract) => completenessOf(contract) === status);
  const filledCells = sumOf(contracts, filledFields);
  const cells = sumOf(contracts, ({ fields }) => fields.length);
  return {
    total: contracts.length,
    complete: count("Complete"),
    partial: count("Partial"),
    empty: count("Empty"),
    filledCells,
    cells,
    scorePercent: cells === 0 ? null : percentOf(filledCells, cells),
  };
}

export function fillRates(contracts: readonly Contract[], bands: FillBands): FillRate[] {
  return (contracts[0]?.fields ?? []).map((field) => {
    const filled = countOf(contracts, (contract) => !contract.missing.includes(field));
    const reaches = (percent: number): boolean => filled * 100 >= percent * contracts.length;
    const belowGreen = reaches(bands.amberFromPercent) ? "Amber" : "Red";
    return {
      field,
      filled,
      percent: percentOf(filled, contracts.length),
      status: reaches(bands.greenFromPercent) ? "Green" : belowGreen,
    };
  });
}

/** Lowest score first. Contracts whose manager is missing or deleted form one group. */
export function scoresByManager(contracts: readonly Contract[]): { manager?: Person; score: Score }[] {
  const managerOf = (contract: Contract | undefined): Person | undefined =>
    contract?.missing.includes("manager") ? undefined : contract?.manager;
  return [...groupBy(contracts, (contract) => managerOf(contract)?.id).values()]
    .map((group) => ({ manager: managerOf(group[0]), score: scoreOf(group) }))
    .sort(
      (a, b) =>
        (a.score.scorePercent ?? 0) - (b.score.scorePercent ?? 0) ||
        compareText(a.manager?.name, b.manager?.name),
    );
}
