import { describe, expect, test } from "vitest";
import { mailTenant } from "../mail/desk.ts";
import { inStoreOf } from "../support/database.ts";
import { callAt, configLike, startServer } from "../support/replica.ts";
import { BOTH, emptyInbox, type Inbox, MEMBER, NO_LAG, ownInbox, sharedInbox } from "./mail.ts";

const range = (count: number) => [...Array(count).keys()];
const codesOf = (results: any[]): string[] => results.map(({ code, outcome }) => code ?? outcome);

async function request(inbox: Inbox, from: string, participants: string[]) {
  const text = `Please add to the Technology working group: ${participants.join(", ")}`;
  return { messageId: await inbox.deliver({ from, text }), participants, groupIds: ["technology"] };
}

/** Makes the calls at once, half of them on a second replica. */
async function onTwoReplicas(inbox: Inbox, calls: [tool: string, input: object][]) {
  const urls = [inbox.sandbox.url, (await startServer(configLike(inbox.sandbox))).url];
  const token = await inbox.sandbox.token("inbox");
  return Promise.all(
    calls.map(async ([tool, input], index) => {
      for (;;) {
        const result = await callAt(`${urls[index % 2]}/mcp/inbox`, token, tool, input);
        if (result.code !== "busy") return result;
      }
    }),
  );
}

describe("with the default limits", () => {
  const inbox = sharedInbox(mailTenant({}, ["email_reply"], NO_LAG));
  const people = (prefix: string, count: number) => range(count).map((at) => `${prefix}${at}@gmail.com`);
  const guide = async (from: string) =>
    inbox.finish("reply_access_guidance", { messageId: await inbox.deliver({ from }) });
  const answer = async (from: string) =>
    inbox.finish("email_reply", { messageId: await inbox.deliver({ from }), text: "Thank you." });

  test("a requester's 21st person sends the whole request to review, until an operator approves it", async () => {
    for (const batch of [people("a", 10), people("b", 9)]) {
      expect((await inbox.finish("add_participants", await request(inbox, MEMBER, batch))).outcome).toBe(
        "ok",
      );
    }
    const input = await request(inbox, MEMBER, people("c", 2));
    const [access, { invitations }] = [await inbox.access(), await inbox.sandbox.state()];
    const held = { code: "too_many_additions", manualReview: true };
    expect(await inbox.finish("add_participants", input)).toMatchObject(held);
    expect(await inbox.call("add_participants", { ...input, participants: ["c0@gmail.com"] })).toMatchObject(
      held,
    );
    expect(await inbox.access()).toEqual(access);
    expect((await inbox.sandbox.state("invitations")).invitations).toEqual(invitations);

    const [{ id, reason }] = await inbox.review();
    expect(reason).toBe("too_many_additions");
    await inbox.review("retry", id);
    expect(await inbox.call("add_participants", input)).toMatchObject(held);
    await inbox.review("approve", id);
    expect(await inbox.review("approve", id)).toContain("This message is completed");
    expect((await inbox.finish("add_participants", input)).outcome).toBe("ok");
    expect((await inbox.access()).teams.technology).toEqual(expect.arrayContaining(input.participants));

    const existing = await request(inbox, MEMBER, [BOTH]);
    expect((await inbox.finish("add_participants", existing)).outcome).toBe("ok");
    const another = await request(inbox, BOTH, people("d", 1));
    expect((await inbox.finish("add_participants", another)).outcome).toBe("ok");
  });

  test("a stranger's sub-addresses share 20 replies, from inbox actions and email_reply together", async () => {
    const results = [];
    for (const at of range(22)) results.push(await (at % 2 ? answer : guide)(`One+${at}@outlook.com`));
    expect(codesOf(results)).toEqual([...Array(20).fill("ok"), "reply_limit", "reply_limit"]);
    const { sent } = await inbox.sandbox.state("sent");
    expect(sent.filter(({ to }: any) => /^one\+/i.test(to[0]))).toHaveLength(20);
    expect((await guide("two@outlook.com")).outcome).toBe("ok");
  });

  test("a company's non-members share 20 replies, its members still get theirs, and what is held is listed", async () => {
    expect((await guide(BOTH)).outcome).toBe("ok");
    const results = [];
    for (const at of range(21)) results.push(await guide(`person${at}@office${at}.fabrikam.example`));
    expect(codesOf(results)).toEqual([...Array(20).fill("ok"), "reply_limit"]);
    expect(codesOf([await guide(MEMBER), await answer(BOTH)])).toEqual(["ok", "ok"]);

    const from = "person20@office20.fabrikam.example";
    const held = (await inbox.review()).find((item: any) => item.from === from);
    expect(held).toMatchObject({ state: "waiting", reason: "reply_limit" });
    expect(await inbox.review("approve", held.id)).toMatchObject({ state: "completed" });
    expect(await inbox.sentTo(from)).toHaveLength(1);
  });
});

describe("with calls at once on two replicas", () => {
  const limits = { peoplePerGroupPerDay: 3, nonMemberRepliesPerDay: 3, acknowledge: true };
  const inbox = sharedInbox(emptyInbox(limits, NO_LAG));

  test("a group gains no more people than its limit", async () => {
    const inputs = [];
    for (const at of range(6))
      inputs.push(await request(inbox, at < 3 ? MEMBER : BOTH, [`new${at}@gmail.com`]));
    const results = await onTwoReplicas(
      inbox,
      inputs.map((input) => ["add_participants", input]),
    );
    expect(codesOf(results).toSorted()).toEqual([
      ...Array(3).fill("ok"),
      ...Array(3).fill("too_many_additions"),
    ]);
    expect((await inbox.sandbox.state("invitations")).invitations).toHaveLength(3);
  });

  test("non-members get no more replies in all than the limit, and the rest follow a day later", async () => {
    const inputs = [];
    for (const at of range(8))
      inputs.push({ messageId: await inbox.deliver({ from: `x@stranger${at}.example` }) });
    const results = await onTwoReplicas(
      inbox,
      inputs.map((input) => ["reply_access_guidance", input]),
    );
    const toStrangers = async () =>
      (await inbox.sandbox.state("sent")).sent.filter(({ to }: any) => /stranger/.test(to[0]));
    expect(codesOf(results).toSorted()).toEqual([...Array(3).fill("ok"), ...Array(5).fill("reply_limit")]);

    const messageId = await inbox.deliver({ from: "y@stranger.example" });
    const closed = await inbox.call("close_message", { messageId, reason: "manual_review" });
    expect(closed).toMatchObject({ messageState: "review", gatesPassed: [] });
    expect(await toStrangers()).toHaveLength(3);

    await inStoreOf(inbox.sandbox, "update mail_sends set changed_at = '2020'");
    const held = inputs[results.findIndex(({ code }) => code === "reply_limit")]!;
    expect((await inbox.finish("reply_access_guidance", held)).outcome).toBe("ok");
    expect(await toStrangers()).toHaveLength(4);
  });
});

test("people in an unfinished plan count, and that plan is still finished", async () => {
  const limits = { peoplePerRequesterPerDay: 1 };
  const inbox = await ownInbox(emptyInbox(limits, NO_LAG));
  const first = await request(inbox, MEMBER, ["first@gmail.com"]);
  await inbox.sandbox.fault({ method: "POST", path: "/members/add", effect: "403" });
  expect((await inbox.call("add_participants", first)).code).toBe("upstream_denied");
  const second = await request(inbox, MEMBER, ["second@gmail.com"]);
  expect((await inbox.call("add_participants", second)).code).toBe("too_many_additions");
  expect((await inbox.finish("add_participants", first)).outcome).toBe("ok");
});
