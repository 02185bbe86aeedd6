import type { Contract, Person } from "./contract.ts";
import { groupBy } from "./grouping.ts";
import { compareContracts } from "./selection.ts";
import { compareText, folded } from "./typed-text.ts";

export const GROUPINGS = ["contractor", "vendor", "framework", "manager", "country"] as const;
export type Grouping = (typeof GROUPINGS)[number];

export interface OfContract {
  readonly contract: Contract;
}

export interface Group<Item> {
  /** The id of its first contract. Unlike a name, it is short and never absent. */
  readonly id: number;
  /** As its first contract spells it. Absent for the contracts that have no value to group by. */
  readonly key: string | undefined;
  readonly items: readonly Item[];
}

/** In alphabetical order, with the contracts that have no value last. */
export function groupsOf<Item extends OfContract>(items: readonly Item[], by: Grouping): Group<Item>[] {
  const ordered = items.toSorted((a, b) => compareContracts(a.contract, b.contract));
  const groups = by === "contractor" || by === "manager" ? byPerson(ordered, by) : byText(ordered, by);
  return groups.sort((a, b) => compareText(a.key, b.key));
}

function byText<Item extends OfContract>(
  items: readonly Item[],
  by: "vendor" | "framework" | "country",
): Group<Item>[] {
  const textOf = ({ contract }: Item): string | undefined =>
    contract[by === "framework" ? "frameworkContract" : by];
  return grouped(items, (item) => folded(textOf(item) ?? ""), textOf);
}

/** Two people with one name stay apart, and their addresses tell which is which. */
function byPerson<Item extends OfContract>(
  items: readonly Item[],
  role: "contractor" | "manager",
): Group<Item>[] {
  const personOf = ({ contract }: Item): Person | undefined =>
    contract.missing.includes(role) ? undefined : contract[role];
  const people = new Map(items.map((item) => [personOf(item)?.id, personOf(item)]));
  const namesakes = groupBy(people.values(), (person) => person?.name);
  return grouped(
    items,
    (item) => personOf(item)?.id,
    (item) => {
      const { id, name, email } = personOf(item) ?? {};
      return namesakes.get(name)?.length === 1 ? name : `${name} (${email ?? `#${id}`})`;
    },
  );
}

function grouped<Item extends OfContract>(
  items: readonly Item[],
  identityOf: (item: Item) => unknown,
  keyOf: (item: Item) => string | undefined,
): Group<Item>[] {
  return [...groupBy(items, identityOf).values()].flatMap((group) => {
    const [first] = group;
    return first ? { id: first.contract.id, key: keyOf(first), items: group } : [];
  });
}

/** How many different people work on these contracts. */
export function contractorCount(items: readonly OfContract[]): number {
  const named = items.filter(({ contract }) => !contract.missing.includes("contractor"));
  return new Set(named.map(({ contract }) => contract.contractor?.id)).size;
}
