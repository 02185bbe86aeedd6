import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import type { InboxPorts } from "../../endpoints/inbox-agent/ports.ts";
import { withRuntime } from "../../src/cli/options.ts";
import { escalate } from "../../src/jobs/inbox.ts";
import { runCommand } from "../../src/server/gate/command.ts";
import { inboxPorts } from "../../src/server/ports/inbox.ts";
import { inStoreOf } from "../support/database.ts";
import { BOTH, emptyInbox, type Inbox, MEMBER, NO_LAG, ownInbox, sharedInbox } from "./mail.ts";

describe("gatehouse inbox review", () => {
  const inbox = sharedInbox(emptyInbox({ acknowledge: true }, NO_LAG));
  const itemFor = async (subject: string, ...filter: string[]) =>
    (await inbox.review(...filter)).find((item: any) => item.subject === subject);

  test("an operator can vouch for a sender who lacks authentication, but not for a forged one", async () => {
    const participants = ["ann@fabrikam.example"];
    const [messageId, forged] = [
      await inbox.deliver({ subject: "Lacks", text: "Add ann@fabrikam.example", auth: "none" }),
      await inbox.deliver({ subject: "Forged", text: "Add ann@fabrikam.example", auth: "fail" }),
    ];
    for (const id of [messageId, forged])
      await inbox.call("add_participants", { messageId: id, participants });
    expect(await inbox.sentTo(MEMBER)).toEqual([]);

    const [lacking, failing] = await inbox.review();
    const [item, other] = lacking.subject === "Lacks" ? [lacking, failing] : [failing, lacking];
    expect(item).toMatchObject({
      from: MEMBER,
      reason: "sender_not_authenticated",
      link: expect.stringMatching(/^https:/),
    });
    expect(await inbox.review("vouch", other.id)).toContain("must send the mail again");
    expect([item.actions, other.actions]).toEqual([["vouch", "handled"], ["handled"]]);
    await inbox.sandbox.control("POST", `/mail/${messageId}/move`, { folder: "archive", keepId: true });
    expect(await inbox.review("vouch", item.id)).toMatchObject({ state: "completed" });
    expect((await inbox.access()).teams.technology).toContain(participants[0]);

    await inbox.review("handled", other.id);
    expect([await inbox.review(), await inbox.categories(forged)]).toEqual([[], []]);
    const audited = await inbox.sandbox.audit("--tool", "inbox review vouch");
    expect(audited.map(({ outcome }) => outcome)).toEqual(["intent", "refused", "intent", "ok"]);
  });

  test("what the agent closed is untouched, and can be seen and reopened", async () => {
    const messageId = await inbox.deliver({ subject: "Closed" });
    await inbox.call("close_message", { messageId, reason: "unrelated" });
    expect([await inbox.pending(), await inbox.categories(messageId)]).toEqual([[], []]);
    expect((await inbox.call("reply_access_guidance", { messageId })).code).toBe("closed");

    await inbox.review("reopen", (await itemFor("Closed", "--closed")).id);
    expect((await inbox.call("reply_access_guidance", { messageId })).outcome).toBe("ok");
  });

  test("a requester is acknowledged once, and a retry passes the gates afresh", async () => {
    const from = "newcomer@fabrikam.example";
    const messageId = await inbox.deliver({ from, subject: "Early", text: "Add bo@gmail.com" });
    const input = { messageId, participants: ["bo@gmail.com"] };
    for (let count = 0; count < 2; count++)
      expect((await inbox.call("add_participants", input)).code).toBe("no_authority");
    expect((await inbox.sentTo(from)).map(({ html }) => html.includes("a person will look"))).toEqual([true]);

    await inbox.sandbox.control("POST", "/teams/technology/members", { user: from });
    expect(await inbox.review("retry", (await itemFor("Early")).id)).toMatchObject({ state: "completed" });
    expect((await inbox.access()).teams.technology).toContain("bo@gmail.com");
  });

  test("while writes need approval, a message still reaches review, and only its acknowledgement waits", async () => {
    const from = "latecomer@fabrikam.example";
    const request = async (subject: string, auth: "pass" | "none") => ({
      messageId: await inbox.deliver({ from, subject, auth, text: "Add cy@gmail.com" }),
      participants: ["cy@gmail.com"],
    });
    const [silent, answered] = [await request("Silent", "none"), await request("Answered", "pass")];
    await inbox.sandbox.cli("permissions", "connector", "workspace", "approval_required");
    onTestFinished(async () => {
      await inbox.sandbox.cli("permissions", "connector", "workspace", "autonomous");
    });

    await inbox.call("add_participants", silent);
    expect((await inbox.call("add_participants", { ...answered, dryRun: true })).code).toBe("no_authority");
    const { approvalId, plan } = await inbox.call("add_participants", answered);
    expect(plan).toMatchObject({ requester: from, reply: "acknowledgement" });
    expect(await inbox.sentTo(from)).toEqual([]);

    await inbox.sandbox.cli("approvals", "approve", approvalId);
    await inbox.call("add_participants", answered);
    expect(await inbox.sentTo(from)).toHaveLength(1);
    expect((await inbox.review()).map(({ subject }) => subject)).toEqual(
      expect.arrayContaining(["Silent", "Answered"]),
    );
  });

  test("an invitation can be sent again to a member, and to nobody else", async () => {
    expect(await inbox.review("resend", "finance-and-banking", MEMBER)).toContain("Nobody with that address");
    await inbox.review("resend", "finance-and-banking", BOTH);
    expect(await inbox.sentTo(BOTH)).toMatchObject([
      { subject: "Invitation to the Finance and Banking working group" },
    ]);
  });

  test("bad arguments are named", async () => {
    expect(await inbox.review("retry", "0123456789ab")).toContain("No message with that id");
    expect(await inbox.review("domain", "gmail.com", "company")).toContain("public mail provider");
  });
});

describe("runs", () => {
  const during = <T>(inbox: Inbox, work: (ports: InboxPorts) => Promise<T>, daysLater = 0) =>
    withRuntime(inbox.sandbox, (runtime) =>
      runCommand(runtime, { name: "test run", writes: true }, (session) => {
        const now = () => new Date(Date.now() + daysLater * 86_400_000).toISOString();
        return work({ ...inboxPorts(runtime, runtime.config.inbox!)(session), now });
      }),
    );

  test("code resumes open plans, and what stays stuck goes to a person", async () => {
    const tenant = emptyInbox();
    // An agent that does nothing.
    const inbox = await ownInbox({
      ...tenant,
      config: { ...tenant.config, automation: { runner: { command: ["true"] } } },
    });
    const run = async () => JSON.parse((await inbox.sandbox.cli("inbox", "run", "--json")).stdout);
    const ignored = await inbox.deliver({ subject: "Ignored" });
    const unanswered = await inbox.deliver({ from: BOTH, subject: "Unanswered" });
    const broken = await inbox.deliver({ text: "Add ann@gmail.com" });
    await inbox.call("add_participants", { messageId: unanswered });
    await inbox.sandbox.fault({ method: "POST", path: "/invitations", effect: "500", times: 1 });
    expect(
      (await inbox.call("add_participants", { messageId: broken, participants: ["ann@gmail.com"] })).outcome,
    ).not.toBe("ok");

    const reports = [await run(), await run(), await run()];
    expect(reports.map(({ sentToReview }) => sentToReview)).toEqual([0, 0, 1]);
    expect(reports.flatMap(({ runs }) => runs).filter(({ code }) => code === "no_action")).toHaveLength(3);
    expect(await inbox.categories(broken)).toEqual(["Gatehouse - Completed"]);
    expect(await during(inbox, (ports) => escalate(unanswered, ports), 6)).toBe(false);
    expect(await during(inbox, (ports) => escalate(unanswered, ports), 7)).toBe(true);
    expect((await inbox.review()).map(({ reason }: any) => reason).toSorted()).toEqual([
      "pending_too_long",
      "waiting_too_long",
    ]);
    expect([await inbox.pending(), await inbox.categories(ignored)]).toEqual([[], ["Gatehouse - Failed"]]);

    const dossiers = () =>
      during(inbox, async ({ ledger }) => (await ledger.casesIn(["completed", "review"])).length);
    expect(await dossiers()).toBe(3);
    await during(inbox, async ({ ledger }) => {
      vi.setSystemTime(Date.now() + 31 * 86_400_000);
      await ledger.eraseExpired().finally(() => vi.useRealTimers());
    });
    expect(await dossiers()).toBe(2);
    expect(
      await inbox.call("add_participants", { messageId: broken, participants: ["ann@gmail.com"] }),
    ).toMatchObject({ alreadyDone: true });
  });
});

describe("activation and preflight", () => {
  test("preflight writes nothing, and names what is wrong", async () => {
    const { sandbox } = await ownInbox();
    const checked = async () => JSON.parse((await sandbox.cli("inbox", "preflight", "--json")).stdout);
    const state = await sandbox.state();
    expect((await checked()).checks.flatMap(({ problems }: any) => problems)).toEqual([]);
    expect(await sandbox.state()).toEqual(state);

    await sandbox.control("POST", "/sites/technology", { membersCanShare: true });
    const { ok, checks } = await checked();
    expect([
      ok,
      checks.filter(({ problems }: any) => problems.length > 0).map(({ name }: any) => name),
    ]).toEqual([false, ["workspace technology"]]);
  });

  test("without activation nothing runs, and the checkpoint is set once", async () => {
    const inbox = await ownInbox();
    const { sandbox } = inbox;
    const messageId = await inbox.deliver({});
    await inStoreOf(sandbox, "delete from settings where name like 'inbox %'");
    await sandbox.control("POST", "/restart");
    expect((await inbox.call("list_pending_messages")).code).toBe("not_activated");
    expect((await inbox.call("reply_access_guidance", { messageId })).code).toBe("not_activated");

    const activate = async (...args: string[]) =>
      JSON.parse((await sandbox.cli("inbox", "activate", "--json", ...args)).stdout);
    expect(await activate("--since", "2020-01-01")).toEqual({
      activatedAt: "2020-01-01T00:00:00.000Z",
      isNew: true,
    });
    expect(await activate()).toEqual({ activatedAt: "2020-01-01T00:00:00.000Z", isNew: false });
    expect(await inbox.pending()).toEqual([messageId]);
  });
});

test("the store, the audit and the log hold nothing personal, and mail stays unread in the inbox", async () => {
  const inbox = await ownInbox();
  const mail = {
    subject: "Quokka",
    text: "Wombat: add Zelda Yarrow <zyarrow@xylophone.example>",
    files: { "numbat.csv": "dingo" },
  };
  const ids = [
    await inbox.deliver(mail),
    await inbox.deliver({ ...mail, from: BOTH }),
    await inbox.deliver({ ...mail, auth: "fail" }),
  ];
  await inbox.pending();
  await inbox.sandbox.fault({ method: "POST", path: "/createReply", effect: "500", times: 1 });
  for (const messageId of ids) {
    await inbox.call("email_get_message", { messageId });
    await inbox.finish("add_participants", {
      messageId,
      participants: ["Zelda Yarrow <zyarrow@xylophone.example>"],
    });
    await inbox.finish("store_source_material", { messageId, text: "Wombat" });
  }
  await inbox.review("domain", "xylophone.example", "company");
  await inbox.review("domain", "xylophone.example", "--same-as", "fabrikam.example");
  await inbox.sandbox.cli("inbox", "find", "Quokka");
  await inbox.review("resend", "technology", "zyarrow@xylophone.example");

  const { inbox: messages, sent } = await inbox.sandbox.state();
  expect(messages).toMatchObject(ids.map((id) => ({ id, isRead: false })));
  const files = readdirSync(inbox.sandbox.data).filter((name) => /\.db|\.log$/.test(name));
  const kept = files
    .map((name) => readFileSync(join(inbox.sandbox.data, name), "latin1").toLowerCase())
    .join();
  const personal = [
    "quokka",
    "wombat",
    "yarrow",
    "xylophone",
    "numbat",
    "fabrikam",
    ...ids,
    ...sent.map(({ id }: any) => id),
  ];
  expect(kept).toContain("add_participants");
  expect(personal.filter((word) => kept.includes(word.toLowerCase()))).toEqual([]);
});
