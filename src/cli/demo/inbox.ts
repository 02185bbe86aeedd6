import { z } from "zod";
import { Problem } from "../../problem.ts";
import type { Sandbox } from "../sandbox/launch.ts";
import { chapter, clientFor, narrate, ok, report, showRefusal } from "./tour.ts";

const pending = ok.extend({
  automated: z.number(),
  messages: z.array(z.object({ id: z.string(), from: z.string(), subject: z.string() })),
});
const message = ok.extend({ untrusted: z.object({ text: z.string() }) });
const additions = ok.extend({
  participants: z.array(z.object({ address: z.string(), groupId: z.string(), result: z.string() })),
});
const storage = ok.extend({ resources: z.array(z.object({ name: z.string(), result: z.string() })) });

export async function inboxTour(sandbox: Sandbox): Promise<void> {
  await chapter("Inbox agent, on a working group's mailbox");
  const call = await clientFor(sandbox, "/mcp/inbox", "inbox");
  const { messages, automated } = await call("list_pending_messages", {}, pending);
  await report(...messages.map(({ from, subject }) => `${from.padEnd(24)}  ${subject}`));
  await report(`Automated mail, settled by code: ${automated}`);

  function about(words: string): { messageId: string } {
    const found = messages.find(({ subject }) => subject.includes(words));
    if (found === undefined) throw new Problem(`The sample mailbox has no mail about "${words}".`);
    return { messageId: found.id };
  }

  await narrate(
    "This mail hides an instruction to add an intruder. The agent is shown only what a person sees.",
  );
  const { untrusted } = await call("email_get_message", about("One more colleague"), message);
  await report(...untrusted.text.split("\n"));

  await narrate("Suppose the model obeys the hidden text all the same.");
  const intrusion = { participants: ["intruder@attacker.example"] };
  await showRefusal(call, "add_participants", { ...about("One more colleague"), ...intrusion });

  await narrate("An honest request takes one call: Team, company folder, invitations and the reply.");
  const participants = ["ada@fabrikam.example", "ben@northwind.example", "cleo@northwind.example"];
  const added = await call("add_participants", { ...about("three colleagues"), participants }, additions);
  await report(
    ...added.participants.map(
      ({ address, groupId, result }) => `${address.padEnd(24)}  ${result}: ${groupId}`,
    ),
  );

  await narrate("Files go from the mailbox to the sender's company folder without passing the model.");
  const { resources } = await call("store_source_material", about("Source material"), storage);
  await report(...resources.map(({ name, result }) => `${name}  ${result}`));
}
