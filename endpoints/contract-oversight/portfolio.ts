import type { Contract } from "../../domain/contracts/contract.ts";
import { compareContracts } from "../../domain/contracts/selection.ts";
import { contractId, filters, groupBy, includeClosed } from "../contract-reads/fields.ts";
import { cursor } from "../paging.ts";

/** What the three oversight reads have in common. */

export const portfolioInput = {
  contractId: contractId.optional(),
  ...filters,
  includeClosed,
  groupBy,
  cursor,
};

export interface ContractResult<Status> {
  readonly contract: Contract;
  readonly status: Status;
}

export interface Ranking<Status, Item> {
  readonly worstFirst: readonly Status[];
  readonly only: Status | undefined;
  /** Orders contracts of one status: the higher, the worse. */
  readonly severityOf: (item: Item) => number;
}

export function ranked<Status, Item extends ContractResult<Status>>(
  results: readonly Item[],
  { worstFirst, only, severityOf }: Ranking<Status, Item>,
): Item[] {
  return results
    .filter(({ status }) => only === undefined || status === only)
    .sort(
      (a, b) =>
        worstFirst.indexOf(a.status) - worstFirst.indexOf(b.status) ||
        severityOf(b) - severityOf(a) ||
        compareContracts(a.contract, b.contract),
    );
}
