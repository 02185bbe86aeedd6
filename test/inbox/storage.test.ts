import { createHash } from "node:crypto";
import { expect, test } from "vitest";
import { BOTH, type Mail, MEMBER, sharedInbox } from "./mail.ts";

const inbox = sharedInbox();
const names = async () => (await inbox.folder("fabrikam.example")).files.map((file: any) => file.name);
const lastReply = async () => (await inbox.sentTo(MEMBER)).at(-1).html;

async function store(mail: Mail, input: object = {}) {
  const messageId = await inbox.deliver(mail);
  return { messageId, ...(await inbox.finish("store_source_material", { messageId, ...input })) };
}

test("stores what is acceptable, and tells the sender exactly what was and was not stored", async () => {
  const { messageId, resources } = await store({
    files: { "Données: 2027.csv": "a,b", "notes.txt": "MZ\0\0\0\0", "run.exe": "x", "copy.csv": "a,b" },
  });
  expect(resources).toMatchObject([
    { name: "Données - 2027.csv", result: "stored" },
    { name: "notes.txt", result: "rejected" },
    { name: "run.exe", result: "rejected" },
    { name: "copy.csv", result: "duplicate" },
  ]);
  expect(await names()).toEqual(["Données - 2027.csv"]);
  expect(await lastReply()).toMatch(
    /Stored in.*Données - 2027\.csv.*Already.*copy\.csv.*Not stored.*run\.exe/s,
  );
  expect(await inbox.categories(messageId)).toEqual(["Gatehouse - Completed"]);

  const state = await inbox.sandbox.state();
  expect(await inbox.call("store_source_material", { messageId })).toMatchObject({
    outcome: "ok",
    alreadyDone: true,
  });
  expect(await inbox.sandbox.state()).toEqual(state);
});

test("skips a duplicate, and keeps a different file of the same name beside the first", async () => {
  await store({ files: { "list.csv": "one" } });
  expect((await store({ files: { "renamed.csv": "one" } })).resources).toMatchObject([
    { result: "duplicate" },
  ]);
  const [{ name }] = (await store({ files: { "LIST.csv": "two" } })).resources;
  expect(name).toMatch(/^LIST \d{8}T\d{6}Z\.csv$/);
  expect(await names()).toEqual(expect.arrayContaining(["list.csv", name]));
  expect(await lastReply()).toContain(name);
});

test("a file that was deleted from the folder is no duplicate", async () => {
  await store({ files: { "gone.csv": "gone" } });
  await inbox.sandbox.control("DELETE", "/folders/technology/fabrikam.example/files/gone.csv");
  expect((await store({ files: { "gone.csv": "gone" } })).resources).toEqual([
    { name: "gone.csv", result: "stored" },
  ]);
});

test("a member who is not in the company's folder group stores nothing", async () => {
  const from = "teamonly@fabrikam.example";
  await inbox.sandbox.control("POST", "/teams/technology/members", { user: from });
  expect((await store({ from, files: { "a.csv": "a" } })).code).toBe("no_folder_access");
});

test("a file of 50 MiB arrives whole, and one byte more goes to a person", async () => {
  const whole = Buffer.alloc(50 * 1024 * 1024, "a,b\n");
  expect((await store({ files: { "large.csv": whole } })).resources).toMatchObject([{ result: "stored" }]);
  expect((await inbox.folder("fabrikam.example")).files).toContainEqual(
    expect.objectContaining({ name: "large.csv", sha256: createHash("sha256").update(whole).digest("hex") }),
  );

  const { messageId, resources } = await store({
    files: { "larger.csv": Buffer.concat([whole, Buffer.from("c")]) },
  });
  expect(resources).toMatchObject([{ result: "review" }]);
  expect(await names()).not.toContain("larger.csv");
  expect(await inbox.categories(messageId)).toEqual(["Gatehouse - Failed"]);
});

test("stores a passage of the new text, and no other words", async () => {
  const messageId = await inbox.deliver({ text: "Our codes:\n\nid,name\n1,Freehold\n\n> quoted,data" });
  for (const text of ["id,name\n1,Leasehold", "quoted,data"]) {
    expect((await inbox.call("store_source_material", { messageId, text })).code).toBe("text_not_in_message");
  }
  expect((await inbox.call("store_source_material", { messageId })).code).toBe("nothing_to_store");
  const [{ name, result }] = (
    await inbox.finish("store_source_material", { messageId, text: "id,name\n1,Freehold" })
  ).resources;
  expect(result).toBe("stored");
  expect(await names()).toContain(name);
});

test("a mail with people and files stays pending until both are dealt with", async () => {
  const messageId = await inbox.deliver({
    text: "Add al@fabrikam.example. Files attached.",
    files: { "x.md": "x", "y.md": "y" },
  });
  await inbox.finish("add_participants", { messageId, participants: ["al@fabrikam.example"] });
  const [first] = (await inbox.call("email_get_message", { messageId })).untrusted.attachments;
  await inbox.finish("store_source_material", { messageId, attachmentIds: [first.id] });
  expect([await inbox.pending(), await inbox.categories(messageId)]).toEqual([[messageId], []]);

  await inbox.finish("store_source_material", { messageId });
  expect((await lastReply()).match(/al@fabrikam|[xy]\.md/g)).toEqual(["al@fabrikam", "x.md", "y.md"]);
  expect([await inbox.pending(), await inbox.categories(messageId)]).toEqual([[], ["Gatehouse - Completed"]]);
});

test("a file left for a person does not hold up the people in the same mail", async () => {
  const { messageId } = await store({ text: "Add bo@fabrikam.example", files: { "page.html": "<p>" } });
  expect(
    (await inbox.finish("add_participants", { messageId, participants: ["bo@fabrikam.example"] })).outcome,
  ).toBe("ok");
  expect(await inbox.categories(messageId)).toEqual(["Gatehouse - Failed"]);
});

test.each<[string, Mail, object, string]>([
  [
    "a generic provider",
    { from: "someone@gmail.com", text: "I work at Fabrikam" },
    {},
    "company_address_needed",
  ],
  ["a stranger at a member's company", { from: "new@fabrikam.example" }, {}, "no_authority"],
  [
    "a group the sender is not in",
    { text: "For Finance" },
    { groupId: "finance-and-banking" },
    "no_authority",
  ],
  ["two possible groups", { from: BOTH }, {}, "group_unclear"],
  ["another message's attachment", {}, { attachmentIds: ["AAMk"] }, "not_found"],
])("%s stores nothing", async (_name, mail, input, code) => {
  const access = await inbox.access();
  expect((await store({ ...mail, files: { "secret.csv": "s" } }, input)).code).toBe(code);
  expect(await inbox.access()).toEqual(access);
});
