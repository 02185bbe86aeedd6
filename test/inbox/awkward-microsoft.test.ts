// Ways in which Microsoft 365 has tripped up similar products.
import { expect, test } from "vitest";
import { emptyInbox, MEMBER, sharedInbox } from "./mail.ts";

const inbox = sharedInbox(emptyInbox({}, { latencyMs: 20, throttling: true, lagMs: { directory: 1_500 } }));

test("a mail whose immutable id changed on a move is not handled twice", async () => {
  const from = "moved@fabrikam.example";
  const first = await inbox.deliver({ from });
  await inbox.finish("reply_access_guidance", { messageId: first });
  const { id: messageId } = await inbox.sandbox.control("POST", `/mail/${first}/move`, {});

  expect(messageId).not.toBe(first);
  expect(await inbox.pending()).toEqual([]);
  expect(await inbox.call("reply_access_guidance", { messageId })).toMatchObject({ alreadyDone: true });
  expect(await inbox.sentTo(from)).toHaveLength(1);
});

test("a new guest whom the directory does not show yet is invited once, and the reply comes last", async () => {
  const address = "slow@fabrikam.example";
  const messageId = await inbox.deliver({ text: `Add ${address}` });
  expect((await inbox.finish("add_participants", { messageId, participants: [address] })).outcome).toBe("ok");

  const { invitations, sent } = await inbox.sandbox.state("invitations", "sent");
  expect(invitations).toMatchObject([{ address }]);
  expect(sent.slice(-2)).toMatchObject([{ to: [address] }, { to: [MEMBER] }]);
  const urls = (await inbox.sandbox.requests()).map(({ url }) => url);
  const lastJoin = urls.findLastIndex((url) => /members\/add|\)\/users$/.test(url));
  expect(urls.findLastIndex((url) => url.endsWith("/createReply"))).toBeGreaterThan(lastJoin);
});

test("a staging folder that SharePoint creates late is removed by the group's next addition", async () => {
  const request = async (address: string) => ({
    messageId: await inbox.deliver({ subject: address, text: `Add ${address}` }),
    participants: [address],
  });
  const first = await request("nora@northwind.example");
  await inbox.sandbox.fault({ method: "POST", path: "addUsingPath", effect: "504-then-applied" });
  expect(await inbox.finish("add_participants", first)).toMatchObject({ outcome: "failed" });
  expect(await inbox.finish("add_participants", first)).toMatchObject({ outcome: "ok" });
  expect(await inbox.sandbox.control("POST", "/faults/apply", {})).toEqual({ statuses: [200] });

  await inbox.sandbox.control("DELETE", "/requests");
  await inbox.finish("add_participants", await request("next@fabrikam.example"));
  await inbox.finish("add_participants", first);
  const requests = await inbox.sandbox.requests();
  expect(requests.filter(({ url }) => /Being( |%20)prepared/.test(url))).toMatchObject([
    { status: 200 },
    { status: 404 },
  ]);
  expect(await inbox.folder("northwind.example")).toMatchObject({ members: first.participants });
});

test("a draft that Exchange creates late is removed when the finished call is repeated", async () => {
  const input = { messageId: await inbox.deliver({ from: "late@fabrikam.example" }) };
  await inbox.sandbox.fault({ method: "POST", path: "createReply", effect: "504-then-applied" });
  await inbox.finish("reply_access_guidance", input);
  expect(await inbox.finish("reply_access_guidance", input)).toMatchObject({ outcome: "ok" });
  expect(await inbox.sandbox.control("POST", "/faults/apply", {})).toEqual({ statuses: [201] });
  await inbox.finish("reply_access_guidance", input);
  expect((await inbox.sandbox.state("drafts")).drafts).toEqual([]);
});

test("twenty calls at once keep to the four requests that a mailbox takes", async () => {
  const messageId = await inbox.deliver({ from: "rex@sales.example" });
  await inbox.sandbox.control("DELETE", "/requests");
  await Promise.all(Array.from({ length: 20 }, () => inbox.call("email_get_message", { messageId })));
  const toMailbox = (await inbox.sandbox.requests()).filter(({ url }) => url.includes("/messages/"));
  expect(toMailbox.map(({ status }) => status)).toEqual(Array(20).fill(200));
});

test("Retry-After is obeyed, even when that ends the call", async () => {
  const messageId = await inbox.deliver({});
  await inbox.sandbox.control("DELETE", "/requests");
  await inbox.sandbox.fault({ path: "/messages/", effect: "429", retryAfter: 600 });
  expect((await inbox.call("email_get_message", { messageId })).code).toBe("upstream_unavailable");
  expect(await inbox.sandbox.requests()).toMatchObject([{ status: 429 }]);
});
