import type { Store } from "./store.ts";
import type { Contact } from "./tables.ts";

export interface Tokens {
  readonly accessToken: string;
  readonly refreshToken: string;
}

const digestOf = ({ keys }: Store, secret: string): string => keys.digest("console sign-in", secret);

export async function addSignIn(store: Store, secret: string, tokens: Tokens, until: Date): Promise<void> {
  const sealed = await store.keys.seal(tokens);
  await store.db
    .insertInto("console_sign_ins")
    .values({ digest: digestOf(store, secret), expires_at: until.toISOString(), sealed })
    .execute();
}

export async function readSignIn(store: Store, secret: string): Promise<Tokens | undefined> {
  const row = await store.db
    .selectFrom("console_sign_ins")
    .select("sealed")
    .where("digest", "=", digestOf(store, secret))
    .where("expires_at", ">", new Date().toISOString())
    .executeTakeFirst();
  return row && store.keys.unseal<Tokens>(row.sealed);
}

export async function renewSignIn(store: Store, secret: string, tokens: Tokens): Promise<void> {
  const sealed = await store.keys.seal(tokens);
  await store.db
    .updateTable("console_sign_ins")
    .set({ sealed })
    .where("digest", "=", digestOf(store, secret))
    .execute();
}

export async function removeSignIn(store: Store, secret: string): Promise<void> {
  await store.db.deleteFrom("console_sign_ins").where("digest", "=", digestOf(store, secret)).execute();
}

export async function eraseEndedSignIns({ db }: Store): Promise<void> {
  await db.deleteFrom("console_sign_ins").where("expires_at", "<=", new Date().toISOString()).execute();
}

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
