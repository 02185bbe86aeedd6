import { type Contract, idsOf } from "../../domain/contracts/contract.ts";
import { withSharedCodes } from "../../domain/contracts/data-audit.ts";
import type { Day } from "../../domain/contracts/day.ts";
import { type BookedContract, type Entry, withEntries } from "../../domain/contracts/entries.ts";
import {
  type Filters,
  isUnfiltered,
  matching,
  similarVendors,
  stillOpen,
  vendorNames,
} from "../../domain/contracts/selection.ts";
import { type UsageFilters, withUsage } from "../../domain/contracts/usage.ts";
import { contractWithId, overseenBy, type Viewer } from "../../domain/contracts/visibility.ts";
import type { ContractPorts } from "./ports.ts";
import { firstThatFit, omitted } from "./rows.ts";

const VENDOR_NAME_BYTES = 200;

export interface Selection extends Filters, UsageFilters {
  readonly contractId?: number | undefined;
  readonly includeClosed?: boolean | undefined;
}

/** What an answer says about its filters. */
export interface SelectionNotes {
  /** Given when nothing matches, since an empty answer would otherwise read as "all is well". */
  readonly message?: string | undefined;
  /** Left out by the vendor filter. */
  readonly similarVendors?: readonly string[];
  readonly similarVendorsOmitted?: number | undefined;
  /** Given when the vendor filter matches several. */
  readonly matchedVendors?: readonly string[];
  readonly matchedVendorsOmitted?: number | undefined;
}

export interface Selected {
  readonly selected: readonly Contract[];
  readonly notes: SelectionNotes;
}

export interface Overseen extends Selected {
  readonly viewer: Viewer;
  /** Everything that was read and that the viewer oversees. */
  readonly all: readonly Contract[];
}

/** Give it only contracts that the viewer may see, since the notes name some that are not selected. */
export function select(all: readonly Contract[], selection: Selection, viewer: Viewer, today: Day): Selected {
  const { contractId, includeClosed, vendor, code } = selection;
  const asker = { userId: viewer.userId, today };
  // A code names a contract as its id does, so it finds a Closed one if no other has it.
  const namesClosed = Boolean(code) && matching(stillOpen(all), { code }, asker).length === 0;
  const open = (includeClosed ?? namesClosed) ? all : stillOpen(all);
  const among = contractId === undefined ? open : [contractWithId(all, contractId)];
  const selected = matching(among, selection, asker);
  const [similar, matched] = vendor ? [similarVendors(among, vendor), vendorNames(selected)] : [[], []];
  const named = (field: "similarVendors" | "matchedVendors", names: readonly string[]): SelectionNotes => {
    const listed = firstThatFit(names, VENDOR_NAME_BYTES);
    return { [field]: listed, [`${field}Omitted`]: omitted(names, listed) };
  };
  const remedy = open === all ? "Check the filters." : "Check the filters, or set includeClosed.";
  const notes = {
    message: selected.length === 0 ? `None of your contracts matches. ${remedy}` : undefined,
    ...(similar.length > 0 && named("similarVendors", similar)),
    ...(matched.length > 1 && named("matchedVendors", matched)),
  };
  return { selected, notes };
}

export async function overseenContracts(selection: Selection, ports: ContractPorts): Promise<Overseen> {
  const { viewer, contracts } = await ports.contracts.candidates(selection.contractId);
  const all = overseenBy(viewer, contracts);
  return { viewer, all, ...select(all, selection, viewer, ports.today) };
}

/** For the checks of data. It reads the whole portfolio even for one contract, to see whether another has its code. */
export async function overseenWithCodes(selection: Selection, ports: ContractPorts): Promise<Selected> {
  const { viewer, contracts } = await ports.contracts.candidates();
  return select(withSharedCodes(overseenBy(viewer, contracts)), selection, viewer, ports.today);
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
  readContracts: typeof overseenWithCodes = overseenContracts,
): Promise<{ selected: BookedContract[]; notes: SelectionNotes }> {
  const [{ selected, notes }, wholeList] = await Promise.all([
    readContracts(selection, ports),
    wholeListFor(selection, ports),
  ]);
  const booked = withEntries(selected, wholeList ?? (await ports.entries.of(idsOf(selected))));
  return { selected: withUsage(booked, selection), notes };
}
