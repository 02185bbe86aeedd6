import { type Contract, idsOf } from "../../domain/contracts/contract.ts";
import { type BookedContract, type Entry, withEntries } from "../../domain/contracts/entries.ts";
import { type Filters, isUnfiltered, matching, stillOpen } from "../../domain/contracts/selection.ts";
import { contractWithId, overseenBy, type Viewer } from "../../domain/contracts/visibility.ts";
import type { ContractPorts } from "./ports.ts";

export interface Selection extends Filters {
  readonly contractId?: number | undefined;
  readonly includeClosed?: boolean | undefined;
}

export interface Overseen {
  readonly viewer: Viewer;
  /** Everything that was read and that the viewer oversees. */
  readonly all: readonly Contract[];
  readonly selected: readonly Contract[];
}

export async function overseenContracts(selection: Selection, ports: ContractPorts): Promise<Overseen> {
  const { contractId, includeClosed } = selection;
  const { viewer, contracts } = await ports.contracts.candidates(contractId);
  const all = overseenBy(viewer, contracts);
  if (contractId !== undefined) {
    return { viewer, all, selected: matching([contractWithId(all, contractId)], selection) };
  }
  return { viewer, all, selected: matching(includeClosed ? all : stillOpen(all), selection) };
}

/** Reads every entry if the whole portfolio is asked for. That can start before the contracts have been read. */
export async function wholeListFor(
  selection: Selection,
  ports: ContractPorts,
): Promise<readonly Entry[] | undefined> {
  const isWholePortfolio = selection.contractId === undefined && isUnfiltered(selection);
  return isWholePortfolio ? ports.entries.allIfVisible() : undefined;
}

export async function overseenWithEntries(
  selection: Selection,
  ports: ContractPorts,
): Promise<BookedContract[]> {
  const [{ selected }, wholeList] = await Promise.all([
    overseenContracts(selection, ports),
    wholeListFor(selection, ports),
  ]);
  return withEntries(selected, wholeList ?? (await ports.entries.of(idsOf(selected))));
}

/** An empty answer would otherwise read as "all is well". */
export function noMatchMessage(selected: readonly unknown[]): string | undefined {
  return selected.length > 0
    ? undefined
    : "None of the contracts you oversee matches. Check the filters, or set includeClosed.";
}
