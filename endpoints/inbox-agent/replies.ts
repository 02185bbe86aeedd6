import { DAY_MS } from "../../domain/contracts/day.ts";
import { replyLimit } from "../../domain/mail/allowance.ts";
import type { OpenMessage } from "./cases.ts";
import type { InboxPorts } from "./ports.ts";

/** Replies to the sender, once for each set of steps. `html` comes from the renderer, which adds the AI notice. */
export async function sendReply(
  { message, caseRecord, passed }: OpenMessage,
  steps: readonly string[],
  html: string,
  { outbox, settings, now }: InboxPorts,
): Promise<void> {
  const to = message.from.address;
  const key = ["reply", caseRecord.key, ...steps];
  if (!(await outbox.knows(key))) {
    const since = new Date(Date.parse(now()) - DAY_MS).toISOString();
    if ((await outbox.count({ purpose: "reply", to, since })) >= settings.repliesPerDay)
      throw replyLimit(settings.repliesPerDay);
  }
  passed.add("ai_disclosure");
  await outbox.send({ key, origin: { purpose: "reply" }, to, html, inReplyTo: message.id });
}
