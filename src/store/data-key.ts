import { randomBytes } from "node:crypto";
import type { Kysely } from "kysely";
import { Problem } from "../problem.ts";
import { type DataKey, deriveKeys, type Keys } from "./keys.ts";
import { readSetting, saveSetting } from "./settings.ts";
import type { Tables } from "./tables.ts";

/** Data keys encrypt values, and key the digests and the audit chain. They are stored encrypted with the state key. */

export function newDataKey(firstSeq: number): DataKey {
  return { secret: randomBytes(32).toString("base64"), firstSeq };
}

function keysOf(stateKey: Buffer): Keys {
  return deriveKeys([{ secret: stateKey.toString("base64"), firstSeq: 0 }]);
}

export async function saveDataKeys(
  db: Kysely<Tables>,
  dataKeys: readonly DataKey[],
  stateKey: Buffer,
): Promise<void> {
  await saveSetting({ db }, "data_key", await keysOf(stateKey).seal(dataKeys));
}

export async function readDataKeys(db: Kysely<Tables>, stateKey: Buffer): Promise<DataKey[]> {
  const sealed = await readSetting({ db }, "data_key");
  if (sealed === undefined) throw new Problem("its data key is missing. Restore it from a backup.");
  const stored = await keysOf(stateKey)
    .unseal<DataKey[] | string>(sealed)
    .catch(() => {
      throw new Problem(
        "it is locked with another state key. Give store.stateKey the one it was made with, or last rotated to.",
      );
    });
  // A store of format 007-console holds its one key by itself.
  return typeof stored === "string" ? [{ secret: stored, firstSeq: 0 }] : stored;
}
