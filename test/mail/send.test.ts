import { randomUUID } from "node:crypto";
import { describe, expect, test } from "vitest";
import { eventually, reported } from "../runs/stage.ts";
import { allStoredBy, inStoreOf } from "../support/database.ts";
import { CLIENT, INBOX, mailTenant, NOTICE, ownDesk, SUPPORT, sharedDesk } from "./desk.ts";

const allowedRecipients = ["@Fabrikam.example", "one@northwind.example"];
const letter = (more: object = {}) => ({
  to: `${randomUUID()}@fabrikam.example`,
  subject: "Agenda",
  text: "See you on Monday.",
  idempotencyKey: randomUUID(),
  ...more,
});

describe("with the connector autonomous", () => {
  const desk = sharedDesk(mailTenant({ mail: { allowedRecipients } }));
  const send = (input: Record<string, unknown>) => desk.finish("email_send", input);

  test("a key sends once, and is refused for other content", async () => {
    const input = letter();
    expect(await send({ ...input, dryRun: true })).toMatchObject({ dryRun: true, text: input.text });
    expect(await desk.sentTo(input.to)).toEqual([]);

    const results = await Promise.all([1, 2, 3].map(() => send(input)));
    expect(results.filter(({ alreadySent }) => alreadySent === false)).toHaveLength(1);
    for (const change of [{ text: "Tuesday." }, { subject: "Minutes" }, { to: "x@fabrikam.example" }]) {
      expect(await send({ ...input, ...change })).toMatchObject({ outcome: "refused", code: "key_reused" });
    }
    expect(await desk.sentTo(input.to)).toMatchObject([{ to: [input.to], cc: [], subject: "Agenda" }]);
  });

  test("markup stays text, and the notice always follows", async () => {
    const text = "# Plan\n- **one**\n\n<img src=x><!-- [here](javascript:go) ![x](https://a.example/p)";
    const [marked, plain] = [
      letter({ text, subject: "A\r\nBcc: b@c.example" }),
      letter({ text, format: "plain" }),
    ];
    await Promise.all([send(marked), send(plain)]);
    const [[first], [second]] = [await desk.sentTo(marked.to), await desk.sentTo(plain.to)];
    expect(first).toMatchObject({
      subject: "A Bcc: b@c.example",
      html: expect.stringContaining("<b>one</b></li>"),
    });
    expect(second.html).toContain("- **one**");
    for (const { html } of [first, second]) {
      expect(html).toContain("&lt;img src=x&gt;&lt;!--");
      expect(html).not.toMatch(/<img|href="javascript/);
      expect(html).toContain(NOTICE);
    }
  });

  test.each([
    ["to", { to: "a@fabrikam.example, b@northwind.example" }],
    ["to", { to: "a@fabrikam.example, B <b@fabrikam.example>" }],
    ["to", { to: ["a@fabrikam.example", "b@fabrikam.example"] }],
    ["text", { text: " \u200b\n" }],
    ["text", { text: "x".repeat(20_001) }],
    ["subject", { subject: "" }],
    ["idempotencyKey", { idempotencyKey: null }],
    ["cc", { cc: "b@fabrikam.example" }],
  ])("a bad %s is refused by name", async (name, change) => {
    const result = await send(letter(change));
    expect(result).toMatchObject({ code: "invalid_input", message: expect.stringContaining(name) });
  });

  test("a recipient outside the allow-list needs an operator, who sees the whole mail", async () => {
    expect(await send(letter({ to: ["One <ONE@northwind.example>"] }))).toMatchObject({ outcome: "ok" });
    const to = "someone@sub.fabrikam.example";
    const input = letter({ to, text: "The \u{e0041}figures\u202e." });
    const { outcome, approvalId } = await send(input);
    expect(outcome).toBe("approval_required");
    expect((await reported(desk.sandbox, "approvals", "show", approvalId)).plan).toMatchObject({
      from: INBOX,
      to,
      subject: "Agenda",
      text: "The figures.",
      notice: NOTICE.replace(/<\/?b>/g, ""),
    });

    await desk.sandbox.cli("approvals", "approve", approvalId);
    expect(await send({ ...input, text: "Other figures." })).toMatchObject({ outcome: "approval_required" });
    expect(await desk.sentTo(to)).toEqual([]);
    expect(await send(input)).toMatchObject({ outcome: "ok", alreadySent: false });
    expect(await send(input)).toMatchObject({ outcome: "ok", alreadySent: true });
    expect(await desk.sentTo(to)).toMatchObject([{ html: expect.stringContaining(">The figures.</p>") }]);
  });

  test.each([
    ["/send", "applied-then-504"],
    ["/send", "applied-then-reset"],
    ["/send", "503"],
    ["/messages", "applied-then-504"],
  ])("one mail and no stray draft after POST %s meets %s", async (path, effect) => {
    const input = letter();
    await desk.sandbox.fault({ method: "POST", path, effect });
    await send(input);
    expect(await desk.sandbox.control("GET", "/faults")).toEqual([]);
    expect(await send(input)).toMatchObject({ outcome: "ok" });
    expect(await desk.sentTo(input.to)).toHaveLength(1);
    expect((await desk.sandbox.state("drafts")).drafts).toEqual([]);
  });

  test("a draft is made once, sends nothing, and is made anew once a person has deleted it", async () => {
    const { to, subject, text } = letter();
    const draft = () => desk.call("email_create_draft", { to, subject, text });
    const [{ draftId }, again] = await Promise.all([draft(), draft()]);
    expect(again.draftId).toBe(draftId);
    const drafts = async () => (await desk.sandbox.state("drafts")).drafts;
    expect(await drafts()).toMatchObject([{ to: [to], subject, html: expect.stringContaining(NOTICE) }]);

    await desk.sandbox.control("DELETE", `/mail/${draftId}`);
    expect((await draft()).draftId).not.toBe(draftId);
    expect(await drafts()).toHaveLength(1);
    expect(await desk.sentTo(to)).toEqual([]);
  });

  test("a drafted reply goes to the sender, and leaves the message pending", async () => {
    const from = "drafted@fabrikam.example";
    const messageId = await desk.deliver({ from, headers: { "Reply-To": "other@northwind.example" } });
    const input = { messageId, text: "Perhaps this." };
    expect(await desk.call("email_create_draft", { ...input, to: from })).toMatchObject({
      code: "invalid_input",
    });
    expect(await desk.call("email_create_draft", input)).toMatchObject({ outcome: "ok", to: from });
    expect((await desk.sandbox.state("drafts")).drafts.at(-1)).toMatchObject({
      to: [from],
      subject: "RE: A request",
    });
    expect(await desk.pending()).toContain(messageId);
  });

  test("audit, log and store hold no address, subject, body, key or message id", async () => {
    const messageId = await desk.deliver({ from: "quokka@fabrikam.example", subject: "Quokka" });
    const mail = { to: "quokka@northwind.example", subject: "Quokka", text: "Quokka" };
    const results = [
      await desk.call("email_search", { sender: "quokka@fabrikam.example", subject: "quokka" }),
      await desk.call("email_create_draft", mail),
      await send({ ...mail, idempotencyKey: "quokka" }),
      await desk.finish("email_reply", { messageId, text: "Quokka" }),
    ];
    expect(results.map(({ outcome }) => outcome)).toEqual(["ok", "ok", "approval_required", "ok"]);

    const everything = (await allStoredBy(desk.sandbox)) + (await desk.sandbox.log());
    expect(everything).toContain("email_reply");
    expect(everything).not.toMatch(/quokka|@contoso|@fabrikam/i);
    for (const id of [messageId, results[1].draftId]) expect(everything).not.toContain(id.slice(0, -2));
  });
});

test("an approved mail that Exchange took just before a crash is finished, not asked or sent again", async () => {
  const desk = await ownDesk(mailTenant({}, undefined, { lagMs: { send: 3_000 } }));
  const input = letter();
  await desk.sandbox.cli("approvals", "approve", (await desk.call("email_send", input)).approvalId);
  const cutOff = desk.call("email_send", input).catch(() => "cut off");
  await eventually(async () => expect(await desk.sentTo(input.to)).toHaveLength(1));
  await desk.sandbox.crash();
  expect(await cutOff).toBe("cut off");

  expect(await desk.finish("email_send", input)).toMatchObject({ outcome: "ok" });
  expect(await desk.sentTo(input.to)).toHaveLength(1);
});

test("the cap counts sends and replies for each mailbox, and outlasts a restart", async () => {
  const mailboxes = [{ address: SUPPORT, clients: [CLIENT] }];
  const desk = await ownDesk(mailTenant({ mail: { allowedRecipients, mailboxes, sendsPerHour: 3 } }));
  const [first, second] = [await desk.deliver({}), await desk.deliver({})];
  await desk.finish("email_reply", { messageId: first, text: "Yes." });
  const results = await Promise.all([1, 2, 3, 4, 5].map(() => desk.finish("email_send", letter())));
  expect(results.filter(({ code }) => code === "send_limit")).toHaveLength(3);

  await desk.sandbox.control("POST", "/restart");
  const reply = (messageId: string) => desk.finish("email_reply", { messageId, text: "Yes." });
  expect(await reply(second)).toMatchObject({ outcome: "waiting", code: "send_limit" });
  expect(await reply(first)).toMatchObject({ outcome: "ok", alreadySent: true });
  expect(await desk.finish("email_send", letter({ account: SUPPORT }))).toMatchObject({ from: SUPPORT });
  expect((await desk.sandbox.state("sent")).sent).toHaveLength(3);

  const earlier = new Date(Date.now() - 3_601_000).toISOString();
  await inStoreOf(desk.sandbox, `update mail_sends set changed_at = '${earlier}'`);
  expect(await reply(second)).toMatchObject({ outcome: "ok" });
});
