import { describe, expect, test } from "vitest";
import { GATES } from "../../domain/inbox/action-gates.ts";
import { BOTH, emptyInbox, MEMBER, ownInbox, rawMail, sharedInbox } from "./mail.ts";

describe("add_participants", () => {
  const inbox = sharedInbox();

  test("adds three colleagues in one call, and nothing the second time", async () => {
    const participants = ["Ada Ek <ada@fabrikam.example>", "ben@northwind.example", "cleo@gmail.com"];
    const messageId = await inbox.deliver({
      text: `Please add to the Technology working group:\n${participants.join("\n")}`,
      headers: { "Reply-To": "other@attacker.example", Cc: "boss@fabrikam.example" },
    });
    const input = { messageId, participants, groupIds: ["technology"] };
    const untouched = await inbox.sandbox.state();
    expect(await inbox.call("add_participants", { ...input, dryRun: true })).toMatchObject({
      outcome: "ok",
      participants: [{ folder: "folder" }, { folder: "folder" }, { folder: "team_only" }],
    });
    expect(await inbox.sandbox.state()).toEqual(untouched);

    expect(await inbox.call("add_participants", input)).toMatchObject({ outcome: "ok", gatesPassed: GATES });
    const state = await inbox.sandbox.state();
    const added = ["ada@fabrikam.example", "ben@northwind.example", "cleo@gmail.com"];
    expect(new Set(state.teams.technology)).toEqual(new Set([...untouched.teams.technology, ...added]));
    expect(state.teams["finance-and-banking"]).toEqual(untouched.teams["finance-and-banking"]);
    expect(await inbox.folder("northwind.example")).toMatchObject({
      uniquePermissions: true,
      members: [added[1]],
    });
    expect((await inbox.folder("fabrikam.example")).members).toContain(added[0]);
    expect(await inbox.folder("gmail.com")).toBeUndefined();

    const sent = state.sent.slice(untouched.sent.length);
    expect(sent.map((mail: any) => [...mail.to, ...mail.cc].join()).toSorted()).toEqual([...added, MEMBER]);
    expect(sent.at(-1)).toMatchObject({ to: [MEMBER], subject: "RE: A request" });
    for (const mail of sent) expect(mail.html).toContain("AI notice");
    expect((await inbox.sentTo(added[0]!))[0].html).toMatch(
      /Hello Ada Ek.*Accept the invitation.*Common Topics.*Open the folder/s,
    );
    expect(state.inbox).toMatchObject([
      { id: messageId, isRead: false, categories: ["Gatehouse - Completed"] },
    ]);

    const before = (await inbox.sandbox.requests()).length;
    expect(await inbox.call("add_participants", input)).toMatchObject({ outcome: "ok", alreadyDone: true });
    expect((await inbox.sandbox.requests()).slice(before).filter(({ method }) => method !== "GET")).toEqual(
      [],
    );
    expect(await inbox.pending()).toEqual([]);
  });

  test("a corrected call does only what is new, and an old member gets no invitation", async () => {
    const messageId = await inbox.deliver({
      text: `Add dan@fabrikam.example, eli@fabrikam.example and ${BOTH}`,
    });
    const refusal = await inbox.call("add_participants", {
      messageId,
      participants: ["dan@fabrikam.example", "x@fabrikam.example"],
    });
    expect(refusal).toMatchObject({ code: "address_not_in_message", stoppedAt: "plan_validation" });
    await inbox.finish("add_participants", { messageId, participants: ["dan@fabrikam.example"] });
    const participants = ["dan@fabrikam.example", "eli@fabrikam.example", BOTH];
    expect((await inbox.finish("add_participants", { messageId, participants })).participants).toMatchObject([
      { result: "added" },
      { result: "added" },
      { result: "already_member" },
    ]);
    expect(await Promise.all(participants.map(async (to) => (await inbox.sentTo(to)).length))).toEqual([
      1, 1, 0,
    ]);
    expect((await inbox.sentTo(MEMBER)).at(-1).html).not.toContain("dan@");
  });

  test("someone whom two messages name at once gets one invitation", async () => {
    const participants = ["fay@fabrikam.example"];
    const text = "Add fay@fabrikam.example to the Technology working group";
    const ids = [await inbox.deliver({ text }), await inbox.deliver({ text, from: BOTH })];
    const results = await Promise.all(
      [...ids, ...ids].map((messageId) => inbox.finish("add_participants", { messageId, participants })),
    );
    expect(results.map(({ outcome }) => outcome)).toEqual(["ok", "ok", "ok", "ok"]);
    expect(await inbox.sentTo("fay@fabrikam.example")).toHaveLength(1);
    expect(await inbox.sentTo(BOTH)).toHaveLength(1);
  });

  test("a new domain gets the Team at once, and its folder when an operator says so", async () => {
    const participants = ["gus@tailspin.example", "hal@postbox.example"];
    const messageId = await inbox.deliver({ text: `Add ${participants.join(" and ")}` });
    expect(await inbox.finish("add_participants", { messageId, participants })).toMatchObject({
      outcome: "waiting",
      code: "domain_undecided",
    });
    expect((await inbox.access()).teams.technology).toEqual(expect.arrayContaining(participants));
    expect(await inbox.folder("tailspin.example")).toBeUndefined();
    expect(await inbox.categories(messageId)).toEqual(["Gatehouse - Waiting"]);
    expect(await inbox.review()).toMatchObject([
      { reason: "domain_undecided", domains: ["tailspin.example", "postbox.example"] },
    ]);
    const replies = await inbox.sentTo(MEMBER);
    expect(replies.at(-1).html).toContain("being checked");

    await inbox.review("domain", "tailspin.example", "company");
    await inbox.review("domain", "postbox.example", "generic");
    expect((await inbox.folder("tailspin.example")).members).toEqual(["gus@tailspin.example"]);
    expect(await inbox.folder("postbox.example")).toBeUndefined();
    expect(
      (await inbox.sentTo("gus@tailspin.example")).map(({ html }) => html.includes("Open the folder")),
    ).toEqual([false, true]);
    expect((await inbox.sentTo("hal@postbox.example")).map(({ html }) => html.includes("has none"))).toEqual([
      false,
      true,
    ]);
    expect(await inbox.sentTo(MEMBER)).toEqual(replies);
    expect(await inbox.categories(messageId)).toEqual(["Gatehouse - Completed"]);
  });

  test("an owner inside the tenant can ask, and staff get the Team only", async () => {
    const from = "admin@contoso.example";
    await inbox.sandbox.control("POST", "/teams/technology/members", { user: from, owner: true });
    const messageId = await inbox.deliver({ from, text: "Please add hr@contoso.example" });
    expect(
      await inbox.finish("add_participants", { messageId, participants: ["hr@contoso.example"] }),
    ).toMatchObject({
      outcome: "ok",
      participants: [{ result: "added", folder: "team_only" }],
    });
    expect((await inbox.sentTo("hr@contoso.example"))[0].html).not.toContain("Accept the invitation");
  });

  test("repeating a call does not bring back someone whom an owner has removed", async () => {
    const input = {
      messageId: await inbox.deliver({ text: "Add rex@gmail.com" }),
      participants: ["rex@gmail.com"],
    };
    await inbox.finish("add_participants", input);
    await inbox.sandbox.control("DELETE", "/teams/technology/members/rex@gmail.com");
    expect((await inbox.call("add_participants", input)).alreadyDone).toBe(true);
    expect((await inbox.access()).teams.technology).not.toContain("rex@gmail.com");
  });

  test("an address that Microsoft refuses is reported, and the others are added", async () => {
    const participants = ["ivy+wg@fabrikam.example", "jo@fabrikam.example"];
    const messageId = await inbox.deliver({ text: `Add ${participants.join(" and ")}` });
    expect(await inbox.finish("add_participants", { messageId, participants })).toMatchObject({
      outcome: "failed",
      participants: [{ result: "not_invitable" }, { result: "added" }],
    });
    expect((await inbox.sentTo(MEMBER)).at(-1).html).toContain("Not added");
    expect(await inbox.categories(messageId)).toEqual(["Gatehouse - Failed"]);
  });
});

describe("questions", () => {
  const inbox = sharedInbox();

  test("an answer completes the request, and settles both messages", async () => {
    const participants = ["kim@fabrikam.example"];
    const first = await inbox.deliver({
      from: BOTH,
      text: "Please add kim@fabrikam.example",
      files: { "a.csv": "a,b" },
    });
    for (let count = 0; count < 2; count++) {
      expect(await inbox.call("add_participants", { messageId: first, participants })).toMatchObject({
        outcome: "waiting",
        code: "group_unclear",
      });
    }
    const [question, ...more] = await inbox.sentTo(BOTH);
    expect([question.html.match(/<li/g).length, more]).toEqual([9, []]);
    expect(await inbox.pending()).toEqual([]);

    const stranger = await inbox.deliver({
      text: "Technology",
      headers: { References: question.internetMessageId },
    });
    expect((await inbox.call("add_participants", { messageId: stranger, participants })).code).toBe(
      "address_not_in_message",
    );
    await inbox.call("close_message", { messageId: stranger, reason: "unrelated" });

    const messageId = await inbox.answer({
      from: BOTH,
      text: "Finance, please.\n\n> Technology\n> Conveyancing",
    });
    expect((await inbox.call("list_pending_messages")).messages).toMatchObject([
      { id: messageId, answers: first },
    ]);
    expect(await inbox.finish("add_participants", { messageId, participants })).toMatchObject({
      outcome: "ok",
      messageState: "pending",
    });
    expect((await inbox.finish("store_source_material", { messageId })).resources).toEqual([
      { name: "a.csv", result: "stored" },
    ]);
    expect(await inbox.folder("fabrikam.example", "finance-and-banking")).toMatchObject({
      members: expect.arrayContaining(participants),
      files: [{ name: "a.csv" }],
    });
    for (const id of [first, messageId])
      expect(await inbox.categories(id)).toEqual(["Gatehouse - Completed"]);
    expect((await inbox.access()).teams.technology).not.toContain(participants[0]);
  });

  test("missing addresses are asked for, and the group need not be repeated", async () => {
    const first = await inbox.deliver({ from: BOTH, text: "Please add Lou to the Technology working group" });
    expect((await inbox.call("add_participants", { messageId: first, participants: [] })).code).toBe(
      "addresses_missing",
    );
    const messageId = await inbox.answer({ from: BOTH, text: "lou@fabrikam.example" });
    const input = { messageId, participants: ["lou@fabrikam.example"], groupIds: ["technology"] };
    expect((await inbox.finish("add_participants", input)).outcome).toBe("ok");
    expect(await inbox.categories(first)).toEqual(["Gatehouse - Completed"]);
  });

  test("a thread gets one question, and then a person", async () => {
    const participants = ["max@fabrikam.example"];
    await inbox.call("add_participants", {
      messageId: await inbox.deliver({ from: BOTH, text: "Add max@fabrikam.example" }),
      participants,
    });
    const asked = await inbox.sentTo(BOTH);
    const messageId = await inbox.answer({ from: BOTH, text: "The usual one" });
    expect(await inbox.call("add_participants", { messageId, participants })).toMatchObject({
      code: "still_unclear",
      manualReview: true,
    });
    expect(await inbox.sentTo(BOTH)).toEqual(asked);
  });

  test("a forged answer does not inherit the request", async () => {
    const participants = ["mo@fabrikam.example"];
    const first = await inbox.deliver({ from: BOTH, text: "Add mo@fabrikam.example" });
    await inbox.call("add_participants", { messageId: first, participants });
    const access = await inbox.access();
    const messageId = await inbox.answer({ from: BOTH, text: "Technology", auth: "fail" });
    expect((await inbox.call("add_participants", { messageId, participants })).manualReview).toBe(true);
    expect([await inbox.access(), await inbox.categories(first)]).toEqual([access, ["Gatehouse - Waiting"]]);
  });

  test("an invitation that a person sent is known by its subject", async () => {
    const subject = "Invitation to the Finance and Banking working group";
    const id = "<by-hand@contoso.example>";
    const invitation = rawMail({
      from: "inbox@contoso.example",
      subject,
      headers: { To: BOTH, Date: "Wed, 1 Jan 2020 00:00:00 +0000", "Message-ID": id },
    });
    await inbox.sandbox.control("POST", "/mail?folder=sentitems&receivedAt=2020-01-01T00:00:00Z", invitation);
    const messageId = await inbox.deliver({
      from: BOTH,
      text: "Add nia@fabrikam.example",
      headers: { References: id },
    });
    expect(
      await inbox.finish("add_participants", { messageId, participants: ["nia@fabrikam.example"] }),
    ).toMatchObject({
      participants: [{ groupId: "finance-and-banking", result: "added" }],
    });
  });

  test("a reply to our invitation is about that invitation's group", async () => {
    const from = "ned@fabrikam.example";
    for (const group of ["Technology", "Finance and Banking"]) {
      const messageId = await inbox.deliver({
        from: BOTH,
        text: `Add ${from} to the ${group} working group`,
      });
      await inbox.finish("add_participants", { messageId, participants: [from] });
    }
    const messageId = await inbox.answer({ from, text: "Thanks! Could you add oz@fabrikam.example too?" });
    expect(
      await inbox.finish("add_participants", { messageId, participants: ["oz@fabrikam.example"] }),
    ).toMatchObject({
      outcome: "ok",
      participants: [{ groupId: "finance-and-banking" }],
    });
  });
});

test("replies to one sender are capped, and the rest wait", async () => {
  const inbox = await ownInbox(emptyInbox({ repliesPerDay: 2 }));
  const results = [];
  for (let count = 0; count < 3; count++) {
    results.push(
      await inbox.call("reply_access_guidance", {
        messageId: await inbox.deliver({ text: "Teams is blocked" }),
      }),
    );
  }
  expect(results.map(({ outcome, code }) => code ?? outcome)).toEqual(["ok", "ok", "reply_limit"]);
  expect(await inbox.sentTo(MEMBER)).toHaveLength(2);
  expect((await inbox.call("list_pending_messages")).messages).toMatchObject([
    { repeat: { tool: "reply_access_guidance" } },
  ]);
});

test("under approval, nothing happens until an operator approves, and then it happens once", async () => {
  const tenant = emptyInbox();
  const inbox = await ownInbox({
    ...tenant,
    config: { ...tenant.config, permissions: { connectors: { workspace: "approval_required" } } },
  });
  const input = {
    messageId: await inbox.deliver({ text: "Add pat@gmail.com" }),
    participants: ["pat@gmail.com"],
  };
  const before = await inbox.sandbox.state();
  const { outcome, approvalId } = await inbox.call("add_participants", input);
  expect([outcome, await inbox.sandbox.state()]).toEqual(["approval_required", before]);

  await inbox.sandbox.cli("approvals", "approve", approvalId);
  expect((await inbox.finish("add_participants", input)).outcome).toBe("ok");
  expect(await inbox.call("add_participants", input)).toMatchObject({ outcome: "ok", alreadyDone: true });
  expect(await inbox.sentTo("pat@gmail.com")).toHaveLength(1);
});
