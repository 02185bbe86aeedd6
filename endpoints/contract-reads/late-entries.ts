import { type Contract, idsOf } from "../../domain/contracts/contract.ts";
import type { EntryItem } from "../../domain/contracts/entries.ts";
import { checkWrites } from "../../domain/contracts/entry-writes.ts";
import type { ContractPorts } from "./ports.ts";

/** Entries from bookings that SharePoint applied after the day had been booked again or removed. */
export async function lateEntriesOn(
  contracts: readonly Contract[],
  ports: ContractPorts,
): Promise<EntryItem[]> {
  const ids = new Set<number | undefined>(idsOf(contracts));
  const adds = (await ports.unconfirmedWrites.all()).filter(
    ({ kind, contractId }) => kind === "add" && ids.has(contractId),
  );
  const affected = adds.flatMap(({ contractId, isOverruled }) => (isOverruled && contractId) || []);
  if (affected.length === 0) return [];
  return checkWrites({ entries: await ports.entries.itemsOf(affected), unconfirmed: adds }, ports.now).late;
}
