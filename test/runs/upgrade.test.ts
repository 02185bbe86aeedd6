import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import Database from "better-sqlite3";
import { Kysely } from "kysely";
import { expect, onTestFinished, test } from "vitest";
import { parseTenantFile, startTenant } from "../../sandbox/index.ts";
import { writeConfiguration } from "../../src/cli/sandbox/configuration.ts";
import { prepareInbox } from "../../src/cli/sandbox/prepare-inbox.ts";
import { newDataKey } from "../../src/store/data-key.ts";
import { deriveKeys } from "../../src/store/keys.ts";
import { migrations } from "../../src/store/migrations/index.ts";
import { postgresDialect } from "../../src/store/postgres.ts";
import { NO_LAG } from "../inbox/mail.ts";
import { gatehouse, MAIN } from "../support/cli.ts";
import { inStoreOf, storeFileIn } from "../support/database.ts";
import { startServer } from "../support/replica.ts";
import { scratchDatabase, scratchFolder } from "../support/scratch.ts";
import { eventually } from "./stage.ts";

const read = (ending: string) =>
  readFileSync(new URL(`../store/fixtures/in-flight-007.${ending}`, import.meta.url));

/** Gives PostgreSQL the released format, and the rows of a SQLite store in that format. */
async function copyTo(url: string, file: string) {
  const [source, db] = [new Database(file), new Kysely<any>({ dialect: postgresDialect(url) })];
  const rowsOf = (table: string): any[] => source.prepare(`select * from ${table}`).all();
  await db.schema.createTable("migrations").addColumn("name", "text").execute();
  for (const { name } of rowsOf("migrations")) await migrations(deriveKeys([newDataKey(0)]))[name]!.up(db);
  for (const { name } of rowsOf("sqlite_schema where type = 'table'")) {
    await db.deleteFrom(name).execute();
    for (const row of rowsOf(name)) await db.insertInto(name).values(row).execute();
  }
  source.close();
  await db.destroy();
}

test("a released store's queued mail, paused step and open plan each finish once", async () => {
  const { stateKey, mail } = JSON.parse(read("json").toString());
  const data = scratchFolder();
  writeFileSync(join(data, "state.key"), stateKey);
  writeFileSync(storeFileIn(data), gunzipSync(read("db.gz")));
  const url = await scratchDatabase(storeFileIn(data));
  if (url) await copyTo(url, storeFileIn(data));
  if (url) writeFileSync(join(data, "store.url"), url);
  // The approval must outlive the fixture's age, and the delta link named a port that is gone.
  await inStoreOf({ data }, "update approvals set expires_at = '9999'");
  await inStoreOf({ data }, "update workflow_feeds set cursor = null");

  const tenant = await startTenant({ file: parseTenantFile({ ...NO_LAG, mail: [], throttling: false }) });
  onTestFinished(() => tenant.close());
  const control = async (path: string, init?: RequestInit): Promise<any> =>
    (await fetch(tenant.control + path, init)).json();
  const { byId } = tenant.world.mailboxes.get(tenant.mailbox)!;
  for (const { id, conversationId, raw } of mail) {
    const delivered = await control("/mail?receivedAt=2027-01-04T13:31:00Z", { method: "POST", body: raw });
    byId.set(id, Object.assign(byId.get(delivered.id)!, { immutableId: id, conversationId }));
  }
  const automation = { runner: { command: [process.execPath, join(MAIN, "../sandbox/scripted-agent.js")] } };
  const store = url ? { file: null, url: { file: "store.url" } } : {};
  const config = writeConfiguration({ tenant, directory: data, port: 0, overrides: { automation, store } });
  await prepareInbox(config, tenant);
  await startServer(config);
  const cli = async (...words: string[]) =>
    JSON.parse((await gatehouse([...words, "--json", "--config", config])).stdout);
  const states = async () => (await cli("automations", "executions")).map(({ state }) => state);

  expect(await cli("automations", "show", "questions")).toMatchObject({
    executions: [{ steps: [{ state: "completed" }, { state: "completed" }, { state: "waiting_approval" }] }],
    pending: [{ trigger: { messageId: mail[2].id } }],
  });
  expect((await cli("inbox", "run")).runs).toMatchObject([{ state: "completed" }]);
  for (const expected of [["waiting_approval"], ["waiting_approval", "completed"]]) {
    await eventually(async () => expect(await states()).toEqual(expected));
    await cli("approvals", "approve", (await cli("approvals", "list", "--state", "pending"))[0].id);
  }
  await eventually(async () => expect(await states()).toEqual(["completed", "completed"]));
  expect((await cli("inbox", "run")).runs).toEqual([]);

  const { sent, teams } = await control("/state");
  expect(teams.technology.filter((address) => address === "ann@fabrikam.example")).toHaveLength(1);
  expect(sent.map(({ subject }) => subject.replace(/^(re: )+/i, "")).toSorted()).toEqual([
    "A colleague",
    "A question",
    "A question",
    "Invitation to the Technology working group",
  ]);
  // Two for the inbox, before and after the upgrade, and three for each execution.
  expect([
    (await cli("runs", "list")).length,
    (await cli("approvals", "list", "--state", "used")).length,
  ]).toEqual([8, 2]);
});
