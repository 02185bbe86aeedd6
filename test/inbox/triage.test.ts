import { describe, expect, test } from "vitest";
import { BOTH, emptyInbox, type Mail, MEMBER, NO_LAG, sharedInbox } from "./mail.ts";

const inbox = sharedInbox(emptyInbox({ acknowledge: true, trustedSealers: ["gateway.example"] }, NO_LAG));

const UNSUBSCRIBE = { "List-Unsubscribe": "<https://fabrikam.example/leave>" };
const LIST = { Precedence: "bulk", "List-Id": "<data.fabrikam.example>" };
const POST = { ...LIST, "List-Post": "<mailto:data@fabrikam.example>", "User-Agent": "Mutt" };

let people = 0;
async function requestToAdd(mail: Mail) {
  const address = `new${++people}@fabrikam.example`;
  const messageId = await inbox.deliver({ text: `Please add ${address} to Technology.`, ...mail });
  const isPending = (await inbox.pending()).includes(messageId);
  const input = { messageId, participants: [address], groupIds: ["technology"] };
  return { isPending, input, ...(await inbox.finish("add_participants", input)) };
}

describe("a weak signal", () => {
  test.each<Mail>([{ headers: UNSUBSCRIBE }, { headers: LIST }, { headers: POST }])(
    "does not stop a member's request: %j",
    async (mail) => expect(await requestToAdd(mail)).toMatchObject({ isPending: true, outcome: "ok" }),
  );

  test.each<[string, Mail]>([
    ["Precedence: bulk", { headers: { Precedence: "bulk" } }],
    ["a subject that follows our own mail", { subject: "Auto reply: our new colleague" }],
  ])("of an automatic reply sends a member's mail to a person, with no reply: %s", async (_name, mail) => {
    await inbox.finish("reply_access_guidance", { messageId: await inbox.deliver({}) });
    const [sent, access] = [await inbox.sentTo(MEMBER), await inbox.access()];
    const { input, ...result } = await requestToAdd(mail);
    expect(result).toMatchObject({ isPending: true, code: "possible_auto_reply", manualReview: true });
    expect((await inbox.call("add_participants", input)).code).toBe("possible_auto_reply");
    expect([await inbox.sentTo(MEMBER), await inbox.access()]).toEqual([sent, access]);
  });

  test("in the subject lets one request through, and ends a loop that is not threaded", async () => {
    const mail = { from: BOTH, subject: "Auto reply: please add my cover" };
    const first = await requestToAdd(mail);
    expect(first).toMatchObject({ isPending: true, outcome: "ok" });
    expect(await inbox.call("add_participants", first.input)).toMatchObject({ alreadyDone: true });
    expect((await requestToAdd(mail)).code).toBe("possible_auto_reply");
    expect(await inbox.sentTo(BOTH)).toHaveLength(1);
  });

  test("no longer counts once an operator has sent the mail back", async () => {
    const { input } = await requestToAdd({ subject: "Sent back", headers: { Precedence: "bulk" } });
    await inbox.review(
      "retry",
      (await inbox.review()).find(({ subject }: any) => subject === "Sent back").id,
    );
    expect((await inbox.finish("add_participants", input)).messageState).toBe("completed");
  });

  test("settles a stranger's mail, listed or not, unless it is a post to a discussion list", async () => {
    const from = "offers@elsewhere.example";
    const unlisted = await inbox.deliver({ from, headers: LIST });
    expect((await inbox.call("reply_access_guidance", { messageId: unlisted })).code).toBe("automated_mail");
    const [mailing, post] = [
      await inbox.deliver({ from, headers: UNSUBSCRIBE }),
      await inbox.deliver({ from, headers: POST }),
    ];
    expect((await inbox.pending()).filter((id) => [unlisted, mailing, post].includes(id))).toEqual([post]);
    expect(await inbox.sentTo(from)).toEqual([]);
  });

  test("costs one look-up for each sender, and other mail costs none", async () => {
    const from = "digest@elsewhere.example";
    for (const mail of [{}, { from, headers: LIST }, { from, headers: UNSUBSCRIBE }])
      await inbox.deliver(mail);
    await inbox.sandbox.control("DELETE", "/requests");
    await inbox.pending();
    expect((await inbox.sandbox.requests()).filter(({ url }) => url.includes("/users?"))).toHaveLength(1);
  });
});

test("a member's mail through a configured gateway is authenticated", async () => {
  expect(await requestToAdd({ auth: "gateway" })).toMatchObject({ outcome: "ok" });
});

test("a boolean and a list may come as JSON strings", async () => {
  const address = "quoted@fabrikam.example";
  const messageId = await inbox.deliver({ text: `Add ${address}` });
  const access = await inbox.access();
  const input = { messageId, participants: JSON.stringify([address]), dryRun: "true" };
  expect(await inbox.call("add_participants", input)).toMatchObject({
    dryRun: true,
    participants: [{ address }],
  });
  expect(await inbox.access()).toEqual(access);
});

describe("behind a gateway that is not configured", () => {
  const plain = sharedInbox(emptyInbox({}, NO_LAG));

  test("an operator can vouch for the sender", async () => {
    const messageId = await plain.deliver({ auth: "gateway" });
    expect((await plain.call("reply_access_guidance", { messageId })).code).toBe("sender_not_authenticated");
    const [{ id }] = await plain.review();
    await plain.review("vouch", id);
    expect((await plain.finish("reply_access_guidance", { messageId })).outcome).toBe("ok");
  });
});
