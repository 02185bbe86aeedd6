import { existsSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { cancelJob } from "../../src/jobs/lifecycle.ts";
import { setMode, setPolicy } from "../../src/operator/access.ts";
import { inTransaction } from "../../src/server/runtime.ts";
import { addJob, hasJob, listJobs } from "../../src/store/jobs/jobs.ts";
import { takeLease } from "../../src/store/leases.ts";
import { inStoreOf } from "../support/database.ts";
import { configLike, startServer } from "../support/replica.ts";
import { eventually, isAlive, reported, sharedStage, stage } from "./stage.ts";

const RECEIPT = { kind: "receipt", tool: "reply_access_guidance" } as const;
const staged = sharedStage({
  automation: { runner: { environment: { MODEL_KEY: { file: "ca.pem" } } } },
});
const gone = (pids: number[]) => eventually(() => expect(pids.filter(isAlive)).toEqual([]));

test("a run gets its prompt, a clean environment and a token that dies with it", async () => {
  const { sandbox, step, nextStart, reaches } = staged;
  const { id, messageId } = await step({ limits: { email_get_message: "allow" } });
  const start = await nextStart();
  expect(start).toMatchObject({ prompt: "Be brief.\n\nLook at the mail.\n", files: [] });
  expect(start.env).toEqual({
    PATH: process.env.PATH,
    HOME: start.cwd.replace(/work$/, "home"),
    TMPDIR: start.cwd.replace(/work$/, "tmp"),
    MODEL_KEY: readFileSync(`${sandbox.data}/ca.pem`, "utf8").trim(),
    GATEHOUSE_MCP_URL: `${sandbox.url}/mcp/inbox`,
    GATEHOUSE_MCP_TOKEN: expect.any(String),
    GATEHOUSE_RUN_ID: id,
    GATEHOUSE_AGENT: "clerk",
    GATEHOUSE_MODEL: "small",
  });

  expect(await start.call("email_get_message", { messageId })).toMatchObject({ outcome: "ok" });
  expect(await start.call("reply_access_guidance", { messageId })).toMatchObject({ code: "forbidden" });
  for (const path of ["/mcp", "/mcp/oversight"]) {
    expect((await start.request("get_my_contracts", {}, sandbox.url + path)).status).toBe(403);
  }
  start.exit(" They cannot reach Teams. \n");
  await reaches(id, "completed");

  expect((await start.request("email_get_message", { messageId })).status).toBe(401);
  await gone(start.pids);
  expect(existsSync(start.cwd)).toBe(false);
  const shown = await reported(sandbox, "runs", "show", id);
  expect(shown.output).toBe("They cannot reach Teams.");
  expect(shown.calls.map(({ tool, outcome }) => `${tool} ${outcome}`)).toEqual([
    "email_get_message ok",
    "reply_access_guidance refused",
    "get_my_contracts refused",
    "get_my_contracts refused",
  ]);
  const mailReads = (await sandbox.requests()).filter(({ url }) => url.includes("/messages"));
  expect(new Set(mailReads.map(({ user }) => user))).toEqual(new Set(["inbox@contoso.example"]));

  const stored = JSON.stringify(await inStoreOf(sandbox, "select * from runs")) + (await sandbox.log());
  for (const personal of ["Look at the mail", "cannot reach", messageId])
    expect(stored).not.toContain(personal);
});

test("a job exists only if its creator's transaction commits, and only once", async () => {
  const { runtime, store, step, nextStart, reaches, starts } = staged;
  const { id, jobId } = await step();
  const again = { kind: "category", content: { caseKey: "" }, mailbox: "" } as const;
  const rolledBack = inTransaction(runtime, async (transaction) => {
    await addJob(transaction.store, { ...again, id: "never" });
    throw new Error("changed its mind");
  });
  await expect(rolledBack).rejects.toThrow("changed its mind");
  (await nextStart()).exit("x".repeat(3_000_000));
  expect((await reaches(id, "completed")).content?.output).toMatch(/^x{64000}\n\[cut\]$/);

  await addJob(store, { ...again, id: jobId });
  expect(await listJobs(store, { id: jobId })).toMatchObject([{ state: "completed", kind: "workflow" }]);
  expect(await hasJob(store, "never")).toBe(false);
  expect(starts).toHaveLength(1);
});

test("the server's records decide, whatever the agent says and however it exits", async () => {
  const { step, nextStart, reaches } = staged;
  const boastful = await step({ goal: RECEIPT });
  const first = await nextStart();
  await first.call("reply_access_guidance", { messageId: boastful.messageId, dryRun: true });
  first.exit("I have replied.");
  await reaches(boastful.id, "failed", "no_receipt");

  const clumsy = await step({ goal: RECEIPT });
  const second = await nextStart();
  await second.call("reply_access_guidance", { messageId: clumsy.messageId });
  second.exit("", 1);
  await reaches(clumsy.id, "completed");
  expect(await staged.sent()).toHaveLength(1);
  await reaches((await step({ agent: "retired" })).id, "failed", "agent_unavailable");
});

test("a retry keeps the snapshot and kills the earlier token, but a disabled connector stops it at once", async () => {
  const { runtime, step, nextStart, reaches } = staged;
  const { id, messageId } = await step();
  const first = await nextStart();
  await setMode(runtime, "clerk", "email_get_message", "no_access");
  first.exit("", 1);

  const second = await nextStart();
  expect((await first.request("email_get_message", { messageId })).status).toBe(401);
  expect(await second.call("email_get_message", { messageId })).toMatchObject({ outcome: "ok" });
  const later = await step();
  expect(await (await nextStart()).call("email_get_message", { messageId: later.messageId })).toMatchObject({
    code: "forbidden",
  });

  await setPolicy(runtime, "workspace", "disabled");
  expect(await second.call("email_get_message", { messageId })).toMatchObject({ code: "forbidden" });
  second.exit("", 1);
  expect(await reaches(id, "pending", "connector_paused")).toMatchObject({ failures: 0 });

  await setMode(runtime, "clerk", "email_get_message", undefined);
  await setPolicy(runtime, "workspace", undefined);
  (await nextStart()).exit();
  await reaches(id, "completed");
});

test("cancelling ends the token and the whole process group", async () => {
  const { sandbox, step, nextStart } = staged;
  const { id, messageId } = await step();
  const start = await nextStart();
  expect(start.pids.every(isAlive)).toBe(true);
  expect(await reported(sandbox, "runs", "cancel", id)).toMatchObject({ state: "cancelled" });
  expect((await start.request("reply_access_guidance", { messageId })).status).toBe(401);
  await gone(start.pids);
  expect((await reported(sandbox, "runs", "list"))[0]).toMatchObject({ id, state: "cancelled" });
  expect(await sandbox.cli("runs", "cancel", id)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("already ended"),
  });
});

test("a run that is cancelled while its call is being planned writes nothing", async () => {
  const { sandbox, runtime, store, step, nextStart } = staged;
  const { jobId, messageId } = await step();
  const start = await nextStart();
  const turn = await takeLease(store, {
    name: "inbox sender member@fabrikam.example",
    onLost: () => {},
  });
  await sandbox.control("DELETE", "/requests");
  const answer = start.request("reply_access_guidance", { messageId });
  await eventually(async () => expect(await sandbox.requests()).not.toEqual([]));
  await cancelJob(runtime, jobId, "run_cancelled");
  await turn!.release();
  expect((await answer).status).toBe(401);
  expect(await staged.sent()).toEqual([]);
});

test.each([
  ["failed", "timed_out", { minutes: 0.01 }],
  ["pending", "runner_missing", { command: ["gatehouse-no-such-program"] }],
])("a run is %s as %s", async (state, code, runner) => {
  const { step, reaches, starts } = await stage({ automation: { runner } });
  expect(await reaches((await step()).id, state, code)).toMatchObject({ failures: 0 });
  await gone(starts.flatMap(({ pids }) => pids));
});

test("an agent that hangs takes half the places, and the others carry on", async () => {
  const { step, nextStart, reaches, starts } = await stage({ automation: { runner: { concurrency: 2 } } });
  await Promise.all([step(), step(), step()]);
  await nextStart();
  const healthy = await step({ agent: "other" });
  (await nextStart()).exit();
  await reaches(healthy.id, "completed");
  expect(starts.map(({ env }) => env.GATEHOUSE_AGENT)).toEqual(["clerk", "other"]);
});

test("after SIGKILL the orphan and its token are dead, and the run starts again or is found finished", async () => {
  const { sandbox, step, nextStart, reaches, starts } = staged;
  const replied = await step({ goal: RECEIPT });
  await (await nextStart()).call("reply_access_guidance", { messageId: replied.messageId });
  const { id, messageId } = await step({ goal: RECEIPT });
  const orphan = await nextStart();
  await sandbox.control("POST", "/restart");
  // The killed server's leases would take 12 seconds to expire.
  await inStoreOf(sandbox, "delete from leases");
  expect((await orphan.request("reply_access_guidance", { messageId })).status).toBe(401);
  await gone(orphan.pids);
  expect(existsSync(orphan.cwd)).toBe(false);

  const again = await nextStart();
  expect(again.env.GATEHOUSE_RUN_ID).toBe(id);
  await again.call("reply_access_guidance", { messageId });
  again.exit();
  await Promise.all([reaches(id, "completed"), reaches(replied.id, "completed")]);
  expect(starts).toHaveLength(3);
  expect(await staged.sent()).toHaveLength(2);
});

test("shutdown ends the command, and leaves the run to be started again at no cost to it", async () => {
  const { sandbox, step, nextStart, reaches } = await stage();
  const { id } = await step();
  const start = await nextStart();
  process.kill(sandbox.serverPid, "SIGTERM");
  expect(await reaches(id, "pending", "interrupted")).toMatchObject({ failures: 0 });
  await gone([...start.pids, sandbox.serverPid]);
});

test("a step whose calls met an outage waits for the mailbox with no model, then starts again", async () => {
  const { sandbox, step, nextStart, reaches, starts } = staged;
  const { id, messageId } = await step();
  const first = await nextStart();
  await sandbox.fault({ path: "/v1.0/", effect: "403", times: 1000 });
  expect(await first.call("email_get_message", { messageId })).toMatchObject({ outcome: "failed" });
  await sandbox.control("DELETE", "/requests");
  first.exit("I could not read it, but it is probably fine.");
  await eventually(async () => expect(await sandbox.requests()).not.toEqual([]));
  expect(await reaches(id, "pending")).toMatchObject({ failures: 1 });
  expect(starts).toHaveLength(1);

  await sandbox.control("DELETE", "/faults");
  const second = await nextStart();
  await second.call("email_get_message", { messageId });
  second.exit();
  await reaches(id, "completed");
});

test("each start is judged by its own calls", async () => {
  const { sandbox, step, nextStart, reaches } = staged;
  const blind = await step({ goal: { kind: "output", evidence: "email_get_message" } });
  const crashed = await nextStart();
  await crashed.call("email_get_message", { messageId: blind.messageId });
  crashed.exit("", 1);
  (await nextStart()).exit("It is probably fine.");
  await reaches(blind.id, "failed", "no_evidence");

  const { id, messageId } = await step({ goal: RECEIPT });
  const unlucky = await nextStart();
  await sandbox.fault({ path: "/v1.0/", effect: "403", times: 1000 });
  expect(await unlucky.call("reply_access_guidance", { messageId })).toMatchObject({ outcome: "failed" });
  await sandbox.control("DELETE", "/faults");
  unlucky.exit();
  (await nextStart()).exit("On reflection, this should get no reply.");
  expect(await reaches(id, "failed", "no_receipt")).toMatchObject({ failures: 1 });
});

test("the server erases what ended long enough ago, and keeps the record", async () => {
  const { sandbox, step, nextStart, reaches } = staged;
  const ids: string[] = [];
  for (const _age of ["old", "new"]) {
    const { id } = await step();
    (await nextStart()).exit();
    ids.push((await reaches(id, "completed")).id);
  }
  await inStoreOf(sandbox, `update runs set ended_at = '2020-01-01' where id = '${ids[0]}'`);
  await startServer(configLike(sandbox));
  await eventually(async () => expect((await reaches(ids[0]!, "completed")).content).toBeUndefined());
  expect((await reaches(ids[1]!, "completed")).content?.output).toBe("done");
});
