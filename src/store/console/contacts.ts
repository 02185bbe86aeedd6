import type { Store } from "../store.ts";
import type { Contact } from "./tables.ts";

/** Keeps the later of two, since replicas report in no particular order. */
export async function saveContacts({ db }: Store, contacts: readonly Contact[]): Promise<void> {
  await db
    .insertInto("endpoint_contacts")
    // Sorted, so that two replicas cannot deadlock.
    .values(contacts.toSorted((a, b) => (a.endpoint + a.kind < b.endpoint + b.kind ? -1 : 1)))
    .onConflict((conflict) =>
      conflict
        .columns(["endpoint", "kind"])
        .doUpdateSet((row) => ({
          time: row.ref("excluded.time"),
          code: row.ref("excluded.code"),
          message: row.ref("excluded.message"),
        }))
        .whereRef("endpoint_contacts.time", "<=", "excluded.time"),
    )
    .execute();
}

export function listContacts({ db }: Store): Promise<Contact[]> {
  return db.selectFrom("endpoint_contacts").selectAll().execute();
}
