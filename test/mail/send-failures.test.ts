import { describe, expect, test } from "vitest";
import { type Inbox, NO_LAG } from "../inbox/mail.ts";
import { inStoreOf } from "../support/database.ts";
import { mailTenant, sharedDesk } from "./desk.ts";

const tenant = (rest: object) =>
  mailTenant({ mail: { allowedRecipients: ["fabrikam.example"] } }, undefined, rest);
const send = (desk: Inbox, name: string) =>
  desk.call("email_send", {
    to: `${name}@fabrikam.example`,
    subject: name,
    text: "Hello.",
    idempotencyKey: name,
  });
const copiesOf = async (desk: Inbox, name: string) => (await desk.sentTo(`${name}@fabrikam.example`)).length;
const minutePasses = (desk: Inbox) =>
  inStoreOf(
    desk.sandbox,
    `update mail_sends set changed_at = '${new Date(Date.now() - 60_000).toISOString()}'`,
  );

describe.each([
  ["shows", {}, "mail_queued"],
  ["does not show", { unverified: { draftGivesMessageFlags: false } }, "mail_unconfirmed"],
])("when Exchange keeps a mail in Drafts and %s that it took it", (_how, rest, code) => {
  const desk = sharedDesk(tenant({ lagMs: { send: 3_600_000 }, ...rest }));

  test("a send that it answered with 503 and Retry-After is not repeated", async () => {
    await desk.sandbox.fault({ method: "POST", path: "/send", effect: "applied-then-503" });
    await send(desk, "taken");
    await minutePasses(desk);
    const repeated = await send(desk, "taken");
    expect(await copiesOf(desk, "taken")).toBe(1);
    expect(repeated.code).toBe(code);
  });
});

describe("when Exchange fails", () => {
  const desk = sharedDesk(tenant(NO_LAG));
  const drafts = async () => (await desk.sandbox.state("drafts")).drafts;

  test("a send that it did not take is retried with no person, even if the outage hid the draft at first", async () => {
    await desk.sandbox.fault({ method: "POST", path: "/send", effect: "500" });
    await desk.sandbox.fault({ method: "GET", path: "0x0E07", effect: "500" });
    expect((await send(desk, "outage")).code).toBe("outcome_unknown");
    await minutePasses(desk);
    expect((await send(desk, "outage")).code).toBe("upstream_unavailable");
    expect((await send(desk, "outage")).outcome).toBe("ok");
    expect(await copiesOf(desk, "outage")).toBe(1);
  });

  test("a draft that it creates after the mail has gone is deleted by a later mail", async () => {
    await desk.sandbox.fault({ method: "POST", path: "/messages", effect: "504-then-applied" });
    await send(desk, "late");
    expect((await send(desk, "late")).outcome).toBe("ok");
    await desk.sandbox.control("POST", "/faults/apply");
    expect(await drafts()).toHaveLength(1);

    await inStoreOf(
      desk.sandbox,
      "update mail_sends set redrafted_at = '2020' where redrafted_at is not null",
    );
    expect((await send(desk, "next")).outcome).toBe("ok");
    expect([await drafts(), await copiesOf(desk, "late")]).toEqual([[], 1]);
  });

  test("the draft that a caller asked for is kept, and its late twin is deleted", async () => {
    const draft = () =>
      desk.call("email_create_draft", { to: "a@fabrikam.example", subject: "Twin", text: "Hello." });
    await desk.sandbox.fault({ method: "POST", path: "/messages", effect: "504-then-applied" });
    await draft();
    await draft();
    await desk.sandbox.control("POST", "/faults/apply");
    await inStoreOf(
      desk.sandbox,
      "update mail_sends set redrafted_at = '2020' where redrafted_at is not null",
    );
    await send(desk, "after");
    expect(await drafts()).toMatchObject([{ to: ["a@fabrikam.example"], subject: "Twin" }]);
  });
});
