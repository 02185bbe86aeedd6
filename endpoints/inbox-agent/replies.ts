import {
  dayBefore,
  REPLY_LIMIT,
  type ReplyLimit,
  replyLimitError,
  replyTargetOf,
} from "../../domain/inbox/daily-limits.ts";
import { isImplemented } from "../../domain/inbox/register.ts";
import { ToolError } from "../../domain/tool-error.ts";
import type { OpenMessage } from "./cases.ts";
import { type Memberships, readMemberships } from "./groups.ts";
import type { InboxPorts, Outbox, OutgoingMail } from "./ports.ts";

/** Replies to the sender, once for each set of steps. `html` comes from the renderer, which adds the AI notice. */
export async function sendReply(
  { message, caseRecord, passed }: OpenMessage,
  steps: readonly string[],
  html: string,
  ports: InboxPorts,
): Promise<void> {
  const { outbox, settings } = ports;
  const to = message.from.address;
  const key = ["reply", caseRecord.key, ...steps];
  const mail = { key, origin: { purpose: "reply" }, to, html, inReplyTo: message.id } as const;
  if (!caseRecord.progress.approved?.includes(REPLY_LIMIT) && !(await outbox.knows(key))) {
    const replies = await outbox.count({ purpose: "reply", to, since: dayBefore(ports.now()) });
    if (replies >= settings.repliesPerDay) throw replyLimitError("repliesPerDay", settings);
    // Only a member's request gets past group resolution.
    if (!passed.has("group_resolution")) await nonMemberLimits(mail, outbox, ports)("reserve");
  }
  passed.add("ai_disclosure");
  await outbox.send(mail);
}

/**
 * Returns a function that throws `reply_limit` if this reply would pass a daily limit on replies to non-members.
 * The rosters are read only when the counts reach a limit, so a reply usually costs no extra request.
 */
export function nonMemberLimits(
  mail: OutgoingMail,
  outbox: Outbox,
  ports: InboxPorts,
): (mode: "check" | "reserve") => Promise<void> {
  const { settings } = ports;
  const target = replyTargetOf(mail.to, settings);
  let memberships: Memberships | undefined;

  return async (mode) => {
    const limitReached = (members: readonly string[]): Promise<ReplyLimit | undefined> =>
      outbox.reserveReply(mail, { target, members, limits: settings, since: dayBefore(ports.now()), mode });
    if ((await limitReached([])) === undefined) return;

    memberships ??= await membershipsOf(mail.to, ports);
    if (memberships.memberOf.length > 0) return;
    const members = [...memberships.rosters.values()].flat().flatMap(({ address }) => address ?? []);
    const limit = await limitReached(members);
    if (limit) throw replyLimitError(limit, settings);
  };
}

/** A caller that may send mail but may not read the Teams sees no members. */
async function membershipsOf(address: string, ports: InboxPorts): Promise<Memberships> {
  try {
    return await readMemberships(address, ports.settings.groups.filter(isImplemented), ports);
  } catch (error) {
    if (!(error instanceof ToolError && error.code === "upstream_denied")) throw error;
    return { accounts: [], rosters: new Map(), memberOf: [] };
  }
}
