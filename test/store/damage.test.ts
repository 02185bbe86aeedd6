import { expect, onTestFinished, test } from "vitest";
import { loadConfig } from "../../src/config/load.ts";
import { callsOfRun } from "../../src/store/audit-reading.ts";
import { openStore } from "../../src/store/store.ts";
import { signIn } from "../console/visitor.ts";
import { sharedSandbox } from "../support/sandbox.ts";

const sandbox = sharedSandbox({ mail: [] });

async function damage(change: object) {
  const store = await openStore(loadConfig(sandbox.config).store);
  onTestFinished(() => store.db.destroy());
  await (await sandbox.connect("calendar", "contractor")).call("get_my_contracts");
  const { seq } = await store.db.selectFrom("audit_head").select("seq").executeTakeFirstOrThrow();
  const ofRun = { app_id: "gatehouse", token_id: `run ${seq}` };
  await store.db
    .updateTable("audit")
    .set({ ...ofRun, ...change })
    .where("seq", "=", seq)
    .execute();
  return { store, seq };
}

test.each([
  ["arguments", "{not json"],
  ["arguments", "null"],
  ["items", '{"a":1}'],
  ["time", "yesterday"],
])("a record whose %s is %s is shown as damaged, and hides no other", async (field, value) => {
  const { store, seq } = await damage({ [field]: value });
  const operator = await signIn(sandbox, "operator");
  const shown = expect.objectContaining({ seq, tool: "get_my_contracts", damaged: [field] });

  expect.soft(await sandbox.audit()).toContainEqual(shown);
  expect
    .soft((await sandbox.cli("audit", "list")).stdout)
    .toMatch(new RegExp(`^ *${seq} .*damaged: ${field}\\n.*sign-in`, "m"));
  expect((await operator.read("/audit")).records).toContainEqual(shown);
  expect((await operator.send("GET", "/audit.csv")).text).toMatch(new RegExp(`^${seq},.*\\(damaged\\)`, "m"));
  expect(await callsOfRun(store, `run ${seq}`)).toEqual([shown]);
});

test("a verification that finds a break is audited as failed", async () => {
  await damage({ outcome: "refused" });
  const operator = await signIn(sandbox, "operator");
  expect((await operator.post("/audit/verify")).json).toMatchObject({ intact: false });
  expect(await sandbox.audit("--tool", "audit verify")).toMatchObject([
    { outcome: "failed", code: "audit_broken" },
  ]);
});

test("so is any other check that finds a fault", async () => {
  await sandbox.cli("inbox", "preflight");
  await sandbox.fault({ method: "GET", path: "mailFolders/inbox/messages", effect: "403" });
  await sandbox.cli("inbox", "preflight");
  expect(await sandbox.audit("--tool", "inbox preflight")).toMatchObject([
    { outcome: "ok" },
    { outcome: "failed", code: "check_failed" },
  ]);
});
