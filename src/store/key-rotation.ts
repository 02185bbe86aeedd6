import { createPublicKey, generateKeyPairSync, randomUUID } from "node:crypto";
import { CompactEncrypt, compactDecrypt } from "jose";
import type { Kysely } from "kysely";
import { Interruption } from "../../domain/tool-error.ts";
import { signApprovalsAgain } from "./access/approvals.ts";
import { chainStart, linkAfter, saveChainStart } from "./audit-chain.ts";
import { newDataKey, readDataKeys, saveDataKeys } from "./data-key.ts";
import { type DataKey, deriveKeys } from "./keys.ts";
import { readSetting, saveSetting } from "./settings.ts";
import type { Store } from "./store.ts";
import type { Tables } from "./tables.ts";

/**
 * Replacing the state key adds a data key, which nothing in an earlier backup leads to. A running server has only
 * the old state key, so it is handed the new data key under a private key that never leaves its memory.
 */
const THIS_SERVER = {
  name: `server ${randomUUID()}` as const,
  ...generateKeyPairSync("ec", { namedCurve: "P-256" }),
};

interface Registration {
  readonly publicKey: string;
  /** Or whoever can write to the database could ask for the keys. */
  readonly signature: string;
  readonly dataKeys?: string;
}

export async function registerServer(store: Store): Promise<void> {
  const publicKey = THIS_SERVER.publicKey.export({ type: "spki", format: "pem" }).toString();
  const registration: Registration = { publicKey, signature: await store.keys.sign("server", publicKey) };
  await saveSetting(store, THIS_SERVER.name, JSON.stringify(registration));
}

export async function unregisterServer({ db }: Store): Promise<void> {
  await db.deleteFrom("settings").where("name", "=", THIS_SERVER.name).execute();
}

/** The store's data keys as they are now. A process that was not handed them must stop using its own. */
export async function currentDataKeys(
  db: Kysely<Tables>,
  known: readonly DataKey[],
): Promise<readonly DataKey[]> {
  const head = await db.selectFrom("audit_head").select("key_count").executeTakeFirst();
  if (head === undefined || head.key_count <= known.length) return known;

  const { dataKeys }: Partial<Registration> = JSON.parse(
    (await readSetting({ db }, THIS_SERVER.name)) ?? "{}",
  );
  const opened = dataKeys && (await compactDecrypt(dataKeys, THIS_SERVER.privateKey));
  const handed: DataKey[] = opened ? JSON.parse(Buffer.from(opened.plaintext).toString()) : [];
  // Anyone can encrypt to a public key. Only a holder of the earlier keys can repeat them.
  const isGenuine = known.every(({ secret }, index) => handed[index]?.secret === secret);
  if (isGenuine && handed.length >= head.key_count) return handed;
  throw new Interruption(
    "state_key_replaced",
    "The state key was replaced, and this process does not have the new one. Restart it with the new store.stateKey.",
  );
}

export interface Rotation {
  readonly current: Buffer;
  readonly next: Buffer;
  /** Whether running servers are given the new data key, and so carry on. */
  readonly handover: boolean;
}

/** Of two rotations at once, the second finds its old key refused. */
export async function replaceStateKey(store: Store, { current, next, handover }: Rotation): Promise<void> {
  const added = await store.db.transaction().execute(async (db) => {
    // Updating the head first locks it, so that no record is added under the old key meanwhile.
    const head = await db
      .updateTable("audit_head")
      .set((row) => ({ key_count: row("key_count", "+", 1) }))
      .returning(["seq", "link"])
      .executeTakeFirstOrThrow();
    const earlier = await readDataKeys(db, current);
    const dataKeys = [...earlier, newDataKey(head.seq + 1)];
    const [before, after] = [
      { db, keys: deriveKeys(earlier) },
      { db, keys: deriveKeys(dataKeys) },
    ];
    await saveDataKeys(db, dataKeys, next);

    // Only what is genuine under the old key is signed again, or a rotation would mend a broken chain.
    const start = await chainStart(before);
    if (start.seq > 0) await saveChainStart(after, start);
    const last =
      (await db
        .selectFrom("audit")
        .select(["seq", "hash"])
        .orderBy("seq", "desc")
        .limit(1)
        .executeTakeFirst()) ?? start;
    if (head.link === linkAfter(before.keys, last.hash, last.seq)) {
      await db
        .updateTable("audit_head")
        .set({ link: linkAfter(after.keys, last.hash, last.seq) })
        .execute();
    }
    await signApprovalsAgain(before, after);
    if (handover) await handToServers(before, after);
    return dataKeys;
  });
  store.keys.adopt(added);
}

async function handToServers(before: Store, { db, keys }: Store): Promise<void> {
  for (const { name, value } of await db
    .selectFrom("settings")
    .selectAll()
    .where("name", "like", "server %")
    .execute()) {
    const { publicKey, signature }: Registration = JSON.parse(value);
    if (signature !== (await before.keys.sign("server", publicKey))) continue;
    const dataKeys = await new CompactEncrypt(Buffer.from(JSON.stringify(keys.dataKeys())))
      .setProtectedHeader({ alg: "ECDH-ES", enc: "A256GCM" })
      .encrypt(createPublicKey(publicKey));
    const registration: Registration = {
      publicKey,
      signature: await keys.sign("server", publicKey),
      dataKeys,
    };
    await db
      .updateTable("settings")
      .set({ value: JSON.stringify(registration) })
      .where("name", "=", name)
      .execute();
  }
}
