import { readFile } from "node:fs/promises";
import { loadConfig } from "../../config/load.ts";
import { stateKey } from "../../config/store.ts";
import { Problem } from "../../problem.ts";
import { runCommand } from "../../server/gate/command.ts";
import type { Runtime } from "../../server/runtime.ts";
import { type Verdict, verifyAudit } from "../../store/audit-reading.ts";
import { loadBackup, saveBackup } from "../../store/backup.ts";
import { replaceStateKey } from "../../store/data-key.ts";
import { inboxLedger } from "../../store/inbox/ledger.ts";
import { withdrawOpenWork } from "../../store/restored.ts";
import type { StoreSettings } from "../../store/store.ts";
import { verdictText, withStore } from "../audit/audit.ts";
import { type ConfigOptions, withRuntime } from "../options.ts";
import { print } from "../output.ts";

export async function backUp(file: string, options: ConfigOptions): Promise<void> {
  const settings = sqliteSettings(options, "Back it up with pg_dump.");
  // Not audited, so that a store whose disk is full can still be saved.
  const verdict = await withStore(options, (store) => saveBackup(store, { ...settings, file }));
  await report(`Saved ${file}. It opens only with today's state key.`, verdict);
}

export async function restore(file: string | undefined, options: ConfigOptions): Promise<void> {
  if (file !== undefined) {
    await loadBackup(file, sqliteSettings(options, "Use pg_restore, then run this command with no file."));
  }
  const { approvals, messages, verdict } = await audited(
    options,
    "store restore",
    async ({ store, config }) => ({
      ...(await withdrawOpenWork(store, config.inbox && inboxLedger(store, config.inbox))),
      verdict: await verifyAudit(store),
    }),
  );
  await report(
    `Restored. Open approvals expired: ${approvals}. Half-done messages sent to review: ${messages}.`,
    verdict,
  );
}

export async function rotateKey(file: string, options: ConfigOptions): Promise<void> {
  const next = stateKey.safeParse((await readFile(file, "utf8")).trim()).data;
  if (next === undefined) throw new Problem(`${file} must hold 32 random bytes in base64.`);
  await audited(options, "store rotate-key", async ({ store, config }) => {
    if (next.equals(config.store.stateKey)) throw new Problem(`${file} holds the key that is in use.`);
    await replaceStateKey(store.db, config.store.stateKey, next);
  });
  await print(
    `The store now opens only with the key in ${file}. Give store.stateKey that key on every replica.`,
  );
}

function sqliteSettings({ config }: ConfigOptions, advice: string): StoreSettings {
  const { store } = loadConfig(config);
  if (store.url !== undefined) throw new Problem(`This store is in PostgreSQL. ${advice}`);
  return store;
}

async function audited<T>(
  options: ConfigOptions,
  name: string,
  work: (runtime: Runtime) => Promise<T>,
): Promise<T> {
  // A runtime would make a store where there is none, and the command would then seem to have worked.
  await withStore(options, async () => {});
  return withRuntime(options, (runtime) => runCommand(runtime, { name, writes: true }, () => work(runtime)));
}

async function report(done: string, verdict: Verdict): Promise<void> {
  await print(`${done}\n${verdictText(verdict)}`);
  if (!verdict.intact) process.exitCode = 1;
}
