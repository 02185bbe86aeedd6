import type { ByPlace, Contract } from "../../domain/contracts/contract.ts";
import type { FillBands } from "../../domain/contracts/data-audit.ts";
import type { Day, Period } from "../../domain/contracts/day.ts";
import type { Entry, EntryItem } from "../../domain/contracts/entries.ts";
import type { EntryWrite, UnconfirmedWrite } from "../../domain/contracts/entry-writes.ts";
import type { Thresholds } from "../../domain/contracts/health-lines.ts";
import type { Holiday, Weekends } from "../../domain/contracts/holidays.ts";
import type { ContractorLink } from "../../domain/contracts/reconciliation.ts";
import type { SavedValues } from "../../domain/contracts/sign-off.ts";
import type { Viewer } from "../../domain/contracts/visibility.ts";
import type { CallPorts, WriteOutcome } from "../ports.ts";

/** The three lists, read live and as the caller. */
export interface ContractPorts extends CallPorts {
  /** In the site's time zone. */
  readonly today: Day;
  /** When the call began, in epoch milliseconds. */
  readonly now: number;
  /** Absent if the console has no contract pages. */
  readonly consoleUrl: string | undefined;
  readonly thresholds: Thresholds | undefined;
  readonly fillBands: FillBands;
  readonly weekends: Weekends;
  readonly contracts: Contracts;
  readonly entries: Entries;
  readonly unconfirmedWrites: UnconfirmedWrites;
  /** Those of every country; without a period, of all time. */
  readonly holidays: (period?: Period) => Promise<readonly Holiday[]>;
  /** Fails if a date written in this period would show as another day in SharePoint. */
  readonly confirmTimeZone: (period: Period) => Promise<void>;
}

export interface Candidates {
  readonly viewer: Viewer;
  readonly contracts: readonly Contract[];
}

export interface Contracts {
  /**
   * The viewer and the contracts that name them. For someone who sees all, every contract, or with an id just
   * that one. This narrows the request and decides nothing: the rules of visibility still apply.
   */
  readonly candidates: (id?: number) => Promise<Candidates>;
  /** The viewer and the contracts that name them, whatever else they may see. */
  readonly ofViewer: () => Promise<Candidates>;
  /** Every contract of these contractors, whoever may see it. */
  readonly linksOf: (contractorIds: readonly number[]) => Promise<readonly ContractorLink[]>;
  /** Reads contracts again, since a read of the whole list gives no versions. Give it only ids that the viewer may see. */
  readonly withVersions: (ids: readonly number[]) => Promise<readonly Contract[]>;
  /** Fails, naming the fix, on a site without the reconciliation columns, or without those that a sign-off needs. */
  readonly requireReconciliationColumns: (signsOff: boolean) => Promise<void>;
  /** Writes each contract unless it was edited since it was read, and reads them back. The results are in order. */
  readonly saveReconciliations: (
    saves: readonly { readonly contract: Contract; readonly values: SavedValues }[],
  ) => Promise<SaveResult[]>;
  /** Writes the UsedDays columns that the site has, even if they are right: that stops an earlier, late write. */
  readonly refreshUsedDays: (contract: Contract, used: ByPlace<number>) => Promise<WriteOutcome>;
}

/** Why a write does not show: it may still come, SharePoint failed, an edit, no permission, or another refusal. */
export const WRITE_FAILURES = ["unknown", "failed", "conflict", "refused", "rejected"] as const;
export type WriteFailure = (typeof WRITE_FAILURES)[number];

export type SaveResult =
  { readonly outcome: "saved"; readonly contract: Contract } | { readonly outcome: WriteFailure };

export interface Entries {
  /** The whole list, for a viewer who sees all of it. For anyone else it reads no entry. */
  readonly allIfVisible: () => Promise<readonly Entry[] | undefined>;
  /** With a period, only its entries, though some just outside it may come too. */
  readonly of: (contractIds: readonly number[], period?: Period) => Promise<readonly Entry[]>;
  readonly itemsOf: (contractIds: readonly number[], period?: Period) => Promise<readonly EntryItem[]>;
  /** Sends each write once, then reads these contracts' entries back. */
  readonly write: (writes: readonly EntryWrite[], contractIds: readonly number[]) => Promise<EntriesWritten>;
}

export interface EntriesWritten {
  readonly results: readonly {
    readonly write: EntryWrite;
    /** False if it was never sent, or SharePoint refused it. */
    readonly mayBeApplied: boolean;
    /** The reason to give if `entries` does not show the write. */
    readonly failure: WriteFailure;
  }[];
  /** Absent when reading back failed. */
  readonly entries: readonly EntryItem[] | undefined;
}

/** The calendar writes that SharePoint may yet apply. A caller changes their own under their calendar's lease. */
export interface UnconfirmedWrites {
  readonly own: () => Promise<UnconfirmedWrite[]>;
  readonly all: () => Promise<UnconfirmedWrite[]>;
  readonly saveOwn: (writes: readonly UnconfirmedWrite[]) => Promise<void>;
}
