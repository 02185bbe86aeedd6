import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { pino } from "pino";
import { generate } from "selfsigned";
import { expect, onTestFinished, test } from "vitest";
import { loadConfig } from "../../src/config/load.ts";
import { datedCredentials, noticesTask } from "../../src/jobs/notices.ts";
import { openRuntime } from "../../src/server/runtime.ts";
import { listJobs, OPEN_JOBS } from "../../src/store/jobs/jobs.ts";
import { eventually, reported } from "../runs/stage.ts";
import { inStoreOf } from "../support/database.ts";
import { configLike, startServer } from "../support/replica.ts";
import type { Sandbox } from "../support/sandbox.ts";
import { INBOX, mailTenant, ownDesk } from "./desk.ts";

const OPERATOR = "operator@contoso.example";
const DAY_MS = 86_400_000;
const daysAgo = (days: number) => new Date(Date.now() - days * DAY_MS).toISOString();

/** A second process's worth of the server, on the same store. A turn queues notices and waits until they are sent. */
async function replicaOf(sandbox: Sandbox) {
  const config = loadConfig(sandbox.config);
  const runtime = await openRuntime(config, pino({ enabled: false }));
  onTestFinished(() => runtime.close());
  async function turn() {
    await noticesTask(runtime).run(new AbortController().signal);
    await eventually(async () =>
      expect(await listJobs(runtime.store, { kind: "notice", states: OPEN_JOBS })).toEqual([]),
    );
  }
  return { runtime, turn };
}

test("each operator hears of an approval once, and the notice starts nothing", async () => {
  const desk = await ownDesk(mailTenant({ mail: { operators: [OPERATOR, INBOX] } }));
  const { sandbox } = desk;
  const workflow = join(sandbox.data, "all-mail.yaml");
  const steps = [{ action: "analyze", agent: "analyst", prompt: "Read it." }];
  await writeFile(workflow, JSON.stringify({ name: "all", enabled: true, mailbox: INBOX, steps }));
  expect(await sandbox.cli("automations", "apply", workflow)).toMatchObject({ status: 0 });
  const replica = await replicaOf(sandbox);
  await sandbox.fault({ method: "POST", path: "/send", effect: "applied-then-504" });

  const mail = { to: "quokka@northwind.example", subject: "Quokka", text: "Quokka", idempotencyKey: "k" };
  const { approvalId } = await desk.call("email_send", mail);
  await replica.turn();
  await startServer(configLike(sandbox));
  await replica.turn();

  const { sent, inbox } = await sandbox.state("sent", "inbox");
  expect(sent.map(({ to }) => to)).toEqual([[OPERATOR], [INBOX]]);
  expect(sent[0].html).toContain(`gatehouse approvals show ${approvalId}`);
  expect(JSON.stringify(sent)).not.toMatch(/quokka/i);
  expect(await sandbox.audit("--outcome", "ok")).toContainEqual(
    expect.objectContaining({ tool: "approval notice", arguments: { approvalId } }),
  );

  expect(inbox).toHaveLength(1);
  expect(await desk.call("list_pending_messages")).toMatchObject({ total: 0, automated: 1 });
  // A later mail from a person shows that the feed has passed the notice.
  await desk.deliver({});
  await eventually(async () => expect(await reported(sandbox, "runs", "list")).toHaveLength(1));
  expect(await inStoreOf(sandbox, "select id from jobs where kind = 'workflow'")).toHaveLength(1);
});

test("a notice that Exchange refuses is sent later", async () => {
  const desk = await ownDesk(mailTenant({ mail: { operators: [OPERATOR] } }));
  await desk.sandbox.fault({ method: "POST", path: "/send", effect: "403" });
  await desk.call("email_send", { to: "a@northwind.example", subject: "S", text: "T", idempotencyKey: "k" });
  await eventually(async () => expect(await desk.sentTo(OPERATOR)).toHaveLength(1));
  expect(await desk.sandbox.audit("--outcome", "failed")).toMatchObject([{ tool: "approval notice" }]);
});

test("after five mails in an hour, approvals are gathered into one", async () => {
  const desk = await ownDesk(mailTenant({ mail: { operators: [OPERATOR] } }));
  const { turn } = await replicaOf(desk.sandbox);
  for (let n = 0; n < 8; n++) {
    await desk.call("email_send", {
      to: "a@northwind.example",
      subject: "S",
      text: "T",
      idempotencyKey: `k${n}`,
    });
    await turn();
  }
  expect(await desk.sentTo(OPERATOR)).toHaveLength(5);
  await inStoreOf(desk.sandbox, `update jobs set created_at = '${daysAgo(0.05)}'`);
  await turn();
  expect((await desk.sentTo(OPERATOR)).slice(5)).toMatchObject([
    { subject: "Gatehouse: 3 calls await your approval" },
  ]);
});

test("the digest comes once, and only when there is something to say", async () => {
  const desk = await ownDesk(mailTenant({ mail: { operators: [OPERATOR], signInDays: 30 } }));
  const { sandbox } = desk;
  const set = (name: string, value: string) =>
    inStoreOf(sandbox, `update settings set value = '${value}' where name = '${name}'`);
  const marks = () => inStoreOf(sandbox, "select value from settings where name = 'digest_mark'");
  await eventually(async () => expect(await marks()).toHaveLength(1));
  expect((await sandbox.state("sent")).sent).toEqual([]);

  const messageId = await desk.deliver({ subject: "Quokka" });
  await desk.call("close_message", { messageId, reason: "manual_review" });
  for (const at of [1.5, 2, 4].map((days) => `'${daysAgo(days)}'`)) {
    await inStoreOf(
      sandbox,
      "insert into runs (id, kind, agent, state, code, failures, created_at, ended_at) " +
        `values (${at}, 'step', 'clerk', 'failed', 'timed_out', 0, ${at}, ${at})`,
    );
  }
  await set("signed_in_at", daysAgo(25));

  const replicas = [await replicaOf(sandbox), await replicaOf(sandbox)];
  // The second round is a crash between sending the digest and marking it sent.
  for (let round = 0; round < 2; round++) {
    await set("digest_mark", daysAgo(3));
    await Promise.all(replicas.map(({ turn }) => turn()));
  }
  const { sent } = await sandbox.state("sent");
  expect(sent).toMatchObject([
    {
      to: [OPERATOR],
      subject: "Gatehouse digest: 1 message to review, 2 failed runs, 1 credential to renew",
    },
  ]);
  expect(sent[0].html).toMatch(/sent it to manual review.*2 × clerk.*stored sign-in is valid until/s);
  expect(sent[0].html).not.toMatch(/quokka|fabrikam/i);

  const notAfterDate = new Date(Math.floor(Date.now() / 1_000) * 1_000 + 10 * DAY_MS);
  const pem = await generate([{ name: "commonName", value: "expiring" }], { notAfterDate });
  const certificateFile = join(sandbox.data, "expiring.pem");
  await writeFile(certificateFile, `${pem.private}\n${pem.cert}`);
  const { runtime } = replicas[0]!;
  const config = { ...runtime.config, entra: { ...runtime.config.entra, certificateFile } };
  expect(await datedCredentials({ ...runtime, config })).toContainEqual(
    expect.objectContaining({ kind: "certificate", validTo: notAfterDate }),
  );
});
