import { CONTRACT_STATUSES, type ContractStatus } from "../../../domain/contracts/contract.ts";
import { ENTRY_TYPES, type EntryType } from "../../../domain/contracts/entries.ts";
import { type Vocabulary, vocabulary } from "../../../domain/contracts/typed-text.ts";
import type { ContractsConfig } from "../../../endpoints/contract-reads/settings.ts";
import type { Service } from "../service.ts";
import { type List, openList } from "./list.ts";
import { type SiteDates, siteDates } from "./site-dates.ts";

type Columns = ContractsConfig["columns"];
export type ColumnOf<Name extends keyof Columns> = keyof Columns[Name] & string;

/** The contracts site as one call sees it. */
export interface ContractSite {
  readonly contracts: List<ColumnOf<"contracts">>;
  readonly entries: List<ColumnOf<"entries">>;
  readonly holidays: List<ColumnOf<"holidays">>;
  readonly dates: SiteDates;
  readonly statuses: Vocabulary<ContractStatus>;
  readonly entryTypes: Vocabulary<EntryType>;
  /** Returns the rows after checking that the configured time zone gives the dates that SharePoint shows. */
  readonly dated: <Rows>(rows: Promise<Rows>) => Promise<Rows>;
}

export function contractSite(
  site: Service,
  { lists, columns, timeZone, statuses, entryTypes }: ContractsConfig,
): ContractSite {
  const dates = siteDates(site, timeZone);
  return {
    contracts: openList(site, { key: "contracts", title: lists.contracts, columns: columns.contracts }),
    entries: openList(site, { key: "entries", title: lists.entries, columns: columns.entries }),
    holidays: openList(site, { key: "holidays", title: lists.holidays, columns: columns.holidays }),
    dates,
    statuses: vocabulary(CONTRACT_STATUSES, statuses),
    entryTypes: vocabulary(ENTRY_TYPES, entryTypes),
    async dated(pending) {
      const rows = await pending;
      await dates.confirmCells();
      return rows;
    },
  };
}
