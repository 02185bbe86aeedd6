import { expect, test } from "vitest";
import { triage } from "../../endpoints/inbox-agent/reading.ts";
import { asMailboxOperator } from "../../src/jobs/session.ts";
import { watchedMailboxes } from "../../src/jobs/workflows/mailboxes.ts";
import { decide } from "../../src/operator/access.ts";
import { cancelExecution, setEnabled } from "../../src/operator/automations.ts";
import { inboxPorts } from "../../src/server/ports/inbox.ts";
import { listApprovals } from "../../src/store/access/approvals.ts";
import { inboxLedger } from "../../src/store/inbox/ledger.ts";
import { unmarkedCases } from "../../src/store/workflows/unmarked.ts";
import { arrival, MAILBOX } from "./arrivals.ts";
import { eventually, HELP, REPLY, replyStep, sharedDesk, step } from "./desk.ts";

const ALL_MAIL = {
  email_search: "allow",
  email_create_draft: "allow",
  email_send: "allow",
  email_reply: "allow",
};
const { sandbox, runtime, define, deliver, executions, states, occurrences, run, replies, polls, latch } =
  sharedDesk({
    automation: { workflows: { pollSeconds: 0.02 } },
    mail: { mailboxes: [{ address: "desk@tailspin.example" }] },
    permissions: {
      connectors: { mail: "autonomous" },
      agents: { analyst: ALL_MAIL, reviewer: ALL_MAIL, writer: { email_reply: "ask" } },
    },
  });

const writes = async () =>
  (await sandbox.requests()).filter(({ method, url }) => method !== "GET" && url.includes("/v1.0/"));
const lastRun = async (name: string) => run((await executions(name))[0]?.steps.at(-1)?.runId);
const approvalOf = async (name: string) =>
  (await listApprovals(runtime.store, { runId: (await lastRun(name)).id }))[0]!;
const caseOf = async (id: string) => {
  const cases = await inboxLedger(runtime.store, runtime.config.inbox!).casesIn([
    "pending",
    "review",
    "answered",
  ]);
  return cases.find(({ personalData }) => personalData?.messageId === id);
};

test.each(["analyze", "draft_reply"])(
  "a step to %s can change nothing, whatever its agent may do",
  async (action) => {
    const calls = [
      REPLY,
      ["email_send", { to: "member@fabrikam.example", subject: "x", text: "x", idempotencyKey: "k" }],
      ["email_create_draft", { to: "member@fabrikam.example", subject: "x", text: "x" }],
      ["add_participants", { messageId: "$trigger", participants: [] }],
      ["store_source_material", { messageId: "$trigger" }],
      ["reply_access_guidance", { messageId: "$trigger" }],
      ["close_message", { messageId: "$trigger", reason: "unrelated" }],
    ];
    await define(action, [step(action, { calls })]);
    await sandbox.control("DELETE", "/requests");
    await deliver(action);
    await eventually(() => states(action)).toEqual(["completed"]);
    const { tools, results } = JSON.parse((await lastRun(action)).content?.output ?? "");
    expect(tools.toSorted()).toEqual(["email_get_message", "email_search"]);
    expect(results.map(({ code }: any) => code)).toEqual(calls.map(() => "forbidden"));
    expect(await writes()).toEqual([]);
  },
);

test("a reply step cannot answer another message or account, and Microsoft sees no request for it", async () => {
  const other = await deliver("someone else's mail");
  const calls = [
    ["email_reply", { messageId: other, text: "x" }],
    ["email_reply", { account: HELP, messageId: "$trigger", text: "x" }],
    ["email_send", { to: "member@fabrikam.example", subject: "x", text: "x", idempotencyKey: "k" }],
  ];
  await define("astray", [replyStep({ calls })]);
  await polls();
  await sandbox.control("DELETE", "/requests");
  const id = await deliver("astray");
  await eventually(() => executions("astray")).toMatchObject([{ state: "failed", reason: "no_receipt" }]);

  const attempts = (await sandbox.audit()).filter(({ tool }) => /^email_(reply|send)$/.test(tool)).slice(-3);
  expect(attempts.map(({ outcome }) => outcome)).toEqual(["refused", "refused", "refused"]);
  const theirIds = attempts.map(({ correlationId }) => correlationId);
  expect(
    (await sandbox.requests()).filter(({ clientRequestId }) => theirIds.includes(clientRequestId)),
  ).toEqual([]);
  // The one write is the category, which the server sets.
  await eventually(() => unmarkedCases(runtime.store)).toEqual([]);
  expect(await writes()).toMatchObject([
    { method: "PATCH", url: expect.stringContaining(encodeURIComponent(id)) },
  ]);
  expect(await caseOf(id)).toMatchObject({ state: "review", reason: "workflow_did_not_reply" });
});

test("100 polls give one reply, with our own drafts, replies and auto-replies in the mailbox", async () => {
  await Promise.all([
    define("loop", [replyStep({ calls: [REPLY, REPLY] })]),
    define("loop-too", [replyStep()], { filters: { subjectIncludes: "loop" } }),
  ]);
  const id = await deliver("loop", { "Message-ID": "<loop@fabrikam.example>" });
  await eventually(() => states("loop")).toEqual(["completed"]);
  const inThread = { References: "<loop@fabrikam.example>" };
  await deliver("Re: loop", { ...inThread, From: MAILBOX }, "?folder=drafts");
  await deliver("Re: loop", { ...inThread, From: MAILBOX });
  await deliver("Automatic reply: loop", inThread);
  await deliver("Re: loop", { ...inThread, "Auto-Submitted": "auto-replied" });
  await sandbox.control("POST", `/mail/${id}`, { isRead: true, categories: ["Seen"] });
  await polls(100);
  expect(await replies("loop")).toMatchObject([{ to: ["member@fabrikam.example"] }]);
  expect(await states("loop")).toEqual(["completed"]);
  expect(await occurrences("loop-too", "skipped")).toMatchObject([{ reason: "answered_by_another" }]);
});

test("a workflow on another mailbox replies from that mailbox", async () => {
  const calls = [["email_reply", { account: HELP, messageId: "$trigger", text: "From the help desk." }]];
  await define("elsewhere", [replyStep({ calls })], { mailbox: HELP });
  await deliver("elsewhere", { To: HELP }, `?mailbox=${HELP}`);
  await eventually(() => states("elsewhere")).toEqual(["completed"]);
  expect((await sandbox.control("GET", `/state?mailbox=${HELP}`)).sent).toHaveLength(1);
});

test("the inbox agent leaves a claimed message alone, and gets back one that was never started", async () => {
  const held = latch();
  await define("claimed", [replyStep(held)]);
  const first = await deliver("claimed", { "Message-ID": "<claimed@fabrikam.example>" });
  const second = await deliver("claimed too", {
    From: "both@fabrikam.example",
    References: "<claimed@fabrikam.example>",
  });
  await eventually(() => occurrences("claimed", "pending")).toMatchObject([
    { trigger: { messageId: second } },
  ]);
  const agent = await sandbox.connect("inbox", "inbox");
  const pending = async () => (await agent.call("list_pending_messages")).messages.map(({ id }: any) => id);
  expect((await pending()).filter((id: string) => id === first || id === second)).toEqual([]);
  expect((await agent.call("reply_access_guidance", { messageId: first })).outcome).toBe("refused");

  await setEnabled(runtime, "claimed", false);
  held.open();
  await eventually(() => occurrences("claimed", "skipped")).toMatchObject([{ reason: "workflow_disabled" }]);
  expect(await replies("claimed")).toHaveLength(1);
  expect((await pending()).filter((id: string) => id === first || id === second)).toEqual([second]);
});

test("a denied reply fails its execution, and the message goes to a person", async () => {
  await define("denied", [replyStep({}, "writer")]);
  const id = await deliver("denied");
  await eventually(() => states("denied")).toEqual(["waiting_approval"]);
  await decide(runtime, (await approvalOf("denied")).id, "deny");
  await eventually(() => executions("denied")).toMatchObject([
    { state: "failed", reason: "approval_denied" },
  ]);
  expect(await replies("denied")).toEqual([]);
  expect(await caseOf(id)).toMatchObject({ state: "review" });
  await eventually(
    async () => (await sandbox.state()).inbox.find((mail: any) => mail.id === id).categories,
  ).toEqual(["Gatehouse - Failed"]);
  await eventually(() => unmarkedCases(runtime.store)).toEqual([]);
});

test("a claim on internal mail from another mailbox's domain is filed where the inbox agent looks", async () => {
  const mail = arrival({
    from: { address: "ann@tailspin.example", name: "Ann" },
    headers: new Map([["x-ms-exchange-organization-authas", ["Internal"]]]),
  });
  await asMailboxOperator(runtime, new AbortController().signal, async (session) => {
    const byFeed = triage(mail, watchedMailboxes(runtime)[0]!.portsOf(session), new Set());
    expect(triage(mail, inboxPorts(runtime, runtime.config.inbox!)(session), new Set()).key).toBe(byFeed.key);
  });
});

test("an approval is dismissed when its execution ends", async () => {
  await define("dismissed", [replyStep({}, "writer")]);
  await deliver("dismissed");
  await eventually(() => states("dismissed")).toEqual(["waiting_approval"]);
  await cancelExecution(runtime, (await executions("dismissed"))[0]!.id);
  const { id, state } = await approvalOf("dismissed");
  expect(state).toBe("expired");
  await expect(decide(runtime, id, "approve")).rejects.toMatchObject({ code: "conflict" });
});
