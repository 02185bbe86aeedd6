import { type Contract, idsOf } from "../../../domain/contracts/contract.ts";
import { type Day, formatDay } from "../../../domain/contracts/day.ts";
import { type Doubled, extraEntries } from "../../../domain/contracts/import/doubles.ts";
import {
  type ContractValues,
  contractRules,
  contractsInvolved,
  type EntryValues,
  entryRules,
  type Plan,
  planContracts,
  planEntries,
} from "../../../domain/contracts/import/plans.ts";
import type { ColumnRule, Table } from "../../../domain/contracts/import/table.ts";
import type { Viewer } from "../../../domain/contracts/visibility.ts";
import type { ContractsConfig } from "../../../endpoints/contract-reads/settings.ts";
import type { Item } from "../../microsoft/contracts/columns.ts";
import { contractsPort } from "../../microsoft/contracts/contracts.ts";
import { CONTRACTS_PER_REQUEST, entriesPort } from "../../microsoft/contracts/entries.ts";
import { ensurePerson, principalNames, sitePeople } from "../../microsoft/contracts/people.ts";
import type { ContractSite } from "../../microsoft/contracts/site.ts";
import type { Service } from "../../microsoft/service.ts";
import type { Session } from "../../microsoft/session.ts";

export interface ImportRun {
  readonly session: Session;
  readonly config: ContractsConfig;
  readonly site: ContractSite;
  readonly sharePoint: Service;
  readonly graph: Service;
}

export interface NewItem {
  /** Of its row in the file. */
  readonly number: number;
  readonly days: readonly Day[];
  readonly cells: Item;
}

/** What differs between importing contracts and importing entries. */
export interface ListImport<Values> {
  readonly rules: Readonly<Record<keyof Values & string, ColumnRule>>;
  /** Compares the file with the list as it is now. `willWrite` lets it enter new people on the site. */
  readonly plan: (table: Table<Values>, willWrite: boolean) => Promise<Plan<NewItem>>;
  /** Removes the imported items that the last plan found to double a date. Gives, by row, the ids it tried. */
  readonly removeExtras?: () => Promise<{ row: number; id: number }[]>;
}

/** The server's own identity sees every row. */
const seeingAll = async (): Promise<Viewer> => ({
  userId: 0,
  inManagersGroup: false,
  isHr: false,
  isFinance: false,
  isSiteAdmin: true,
});

async function allContracts({ site, session, config }: ImportRun): Promise<readonly Contract[]> {
  return (await contractsPort(site, seeingAll, session, config).candidates()).contracts;
}

const ROLES = ["contractor", "manager"] as const;

const PERSON_REMARKS = {
  unchecked: "is new to the site. The app cannot read the directory, so only the import itself can check it.",
  unknown: "is not an account in this tenant. Give the name that the person signs in with.",
  ambiguous: "is the address of several accounts. Give the name that the person signs in with.",
};
type Found = number | keyof typeof PERSON_REMARKS;

/** Looks up people who are new to the site. If all can be found and `mayEnter`, the site gives each a number. */
async function findPeople(
  run: ImportRun,
  addresses: ReadonlySet<string>,
  mayEnter: boolean,
): Promise<Map<string, Found>> {
  const accounts = await Promise.all(
    [...addresses].map(async (address) => ({ address, names: await principalNames(run.graph, address) })),
  );
  const isEntering = mayEnter && accounts.every(({ names }) => names === undefined || names.length === 1);
  const found = new Map<string, Found>();
  for (const { address, names } of accounts) {
    if (isEntering)
      found.set(address, (await ensurePerson(run.sharePoint, names?.[0] ?? address)) ?? "unknown");
    else if (names === undefined) found.set(address, "unchecked");
    else if (names.length !== 1) found.set(address, names.length === 0 ? "unknown" : "ambiguous");
  }
  return found;
}

export function contractsImport(run: ImportRun): ListImport<ContractValues> {
  const { contracts: list, dates, statuses } = run.site;
  const ids = new Map<string, number>();

  function cellOf(key: keyof ContractValues, values: ContractValues): [string, unknown] {
    const name = list.property(key);
    if (key === "contractor" || key === "manager") return [`${name}Id`, ids.get(values[key])];
    if (key === "startDate" || key === "latestExecutionDate") return [name, dates.midnightOf(values[key])];
    return [name, key === "status" ? statuses.written[values.status] : values[key]];
  }

  return {
    rules: contractRules(statuses),
    async plan(table, willWrite) {
      const [contracts, people] = await Promise.all([allContracts(run), sitePeople(run.sharePoint)]);
      for (const [address, id] of people) ids.set(address, id);
      const plan = planContracts(table, contracts, (address) => ids.get(address));
      const keysOf = (values: object): (keyof ContractValues)[] =>
        Object.keys(values) as (keyof ContractValues)[];
      await list.requireColumns([...new Set(plan.toAdd.flatMap(({ values }) => keysOf(values)))]);

      const present = new Set(plan.present);
      const strangers = table.rows
        .filter(({ number }) => !present.has(number))
        .flatMap((row) => ROLES.map((role) => ({ row, role, address: row.values[role] ?? "" })))
        .filter(({ address }) => address !== "" && !ids.has(address));
      const mayEnter = willWrite && table.problems.length + plan.problems.length === 0;
      const found = await findPeople(run, new Set(strangers.map(({ address }) => address)), mayEnter);
      for (const { row, role, address } of strangers) {
        const person = found.get(address);
        if (typeof person === "number") ids.set(address, person);
        else if (person !== undefined) {
          const remarks = person === "unchecked" ? plan.warnings : plan.problems;
          remarks.push(table.remark(row, role, `${address} ${PERSON_REMARKS[person]}`));
        }
      }

      const toAdd = plan.toAdd.map(({ number, values }) => ({
        number,
        days: [values.startDate, values.latestExecutionDate].filter((day) => day !== undefined),
        cells: {
          // Entries show their contract by its title.
          [list.property("title")]: values.code,
          ...Object.fromEntries(keysOf(values).map((key) => cellOf(key, values as ContractValues))),
        },
      }));
      return { ...plan, toAdd };
    },
  };
}

/** Bookings are made as the contractor, so only an import writes entries as the app. */
async function importedIds(
  { site, sharePoint }: ImportRun,
  doubled: readonly Doubled[],
): Promise<Set<number>> {
  const app = await sharePoint.get<{ Id: number }>("web/currentuser?$select=Id");
  const ids = await site.entries.readByLookup(
    {
      needs: ["contract"],
      select: ["Id", "AuthorId", "EditorId", `${site.entries.property("contract")}Id`],
      rowOf: ({ Id, AuthorId, EditorId }) => (AuthorId === app.Id && EditorId === app.Id ? [Number(Id)] : []),
    },
    {
      column: "contract",
      ids: doubled.flatMap(({ listed }) => listed.flatMap(({ contractId }) => contractId ?? [])),
      idsPerRequest: CONTRACTS_PER_REQUEST,
    },
  );
  return new Set(ids.flat());
}

export function entriesImport(run: ImportRun): ListImport<EntryValues> {
  const { entries: list, dates, entryTypes } = run.site;
  let earlier: ReadonlySet<number> | undefined;
  let doubled: readonly Doubled[] = [];
  return {
    rules: entryRules(entryTypes),
    async removeExtras() {
      if (earlier === undefined || doubled.length === 0) return [];
      const origins = { earlier, imported: await importedIds(run, doubled) };
      const extras = doubled.flatMap((each) =>
        extraEntries(each, origins).map(({ id, version }) => ({ row: each.number, id, version })),
      );
      for (const { id, version } of extras) {
        const { outcome } = await list.recycle(id, version);
        if (outcome !== "refused") run.session.written.push(`${list.title}/${id}, removal`);
      }
      return extras;
    },
    async plan(table) {
      const hasNotes = table.rows.some(({ values }) => values.note !== undefined);
      const [contracts] = await Promise.all([
        allContracts(run),
        list.requireColumns(["contract", "date", "type", ...(hasNotes ? (["note"] as const) : [])]),
      ]);
      const involved = idsOf(contractsInvolved(table, contracts));
      const entries = await entriesPort(run.site, seeingAll, run.session).itemsOf(involved);
      const plan = planEntries(table, contracts, entries);
      earlier ??= new Set(entries.map(({ id }) => id));
      doubled = plan.doubled;
      const toAdd = plan.toAdd.map(({ number, contractId, date, type, note }) => ({
        number,
        days: [date],
        cells: {
          [list.property("title")]: formatDay(date),
          [`${list.property("contract")}Id`]: contractId,
          [list.property("date")]: dates.midnightOf(date),
          [list.property("type")]: entryTypes.written[type],
          [list.property("note")]: note,
        },
      }));
      return { ...plan, toAdd };
    },
  };
}
