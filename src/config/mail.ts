import { z } from "zod";
import { domainOf } from "../../domain/inbox/message.ts";
import { INBOX_AGENT } from "../../domain/runs/run.ts";
import { address, guid, text, timeZone } from "../../endpoints/settings.ts";
import type { Config } from "./schema.ts";

const DOMAIN = /^(?:[a-z\d-]+\.)+[a-z\d-]+$/;

const allowedRecipient = text
  .toLowerCase()
  .transform((entry) => entry.replace(/^\*?@/, ""))
  .refine(
    (entry) => DOMAIN.test(entry) || address.safeParse(entry).success,
    "must be a mail address or one exact domain",
  );

export const mailSection = z.strictObject({
  /** Mailboxes other than the inbox, each with the apps that may use it. Agents list theirs under `automation`. */
  mailboxes: z.array(z.strictObject({ address, clients: z.array(guid).default([]) })).default([]),
  /** `email_send` to anyone else always needs approval. */
  allowedRecipients: z.array(allowedRecipient).default([]),
  /** Free-text sends and replies from one mailbox. */
  sendsPerHour: z.int().min(1).default(60),
  /** Who is told of approvals, and gets the digest. */
  operators: z.array(address).default([]),
  digest: z
    .strictObject({
      at: text.regex(/^(?:[01]?\d|2[0-3]):[0-5]\d$/, "must be a time of day, such as 08:00").default("08:00"),
      timeZone: timeZone.default("UTC"),
    })
    .prefault({}),
  /** How often the tenant makes people sign in again. Entra does not say when a stored sign-in will end. */
  signInDays: z.number().positive().max(365).optional(),
});

/** Every mailbox that the configuration names. */
export function mailboxesIn({ inbox, mail, automation }: Config): string[] {
  if (inbox === undefined) return [];
  const ofAgents = [...automation.agents.values()].flatMap(({ mailboxes }) => mailboxes);
  return [...new Set([inbox.mailbox, ...mail.mailboxes.map((mailbox) => mailbox.address), ...ofAgents])];
}

/**
 * The domains whose internal mail counts as authenticated. A message's key in the ledger depends on that, so a
 * workflow's claim holds only if the feed and the tools go by one list.
 */
export function ownDomainsIn(config: Config): string[] {
  const { aliases = [], ownDomains = [] } = config.inbox ?? {};
  return [...[...mailboxesIn(config), ...aliases].map(domainOf), ...ownDomains];
}

/** The mailboxes that an agent has been given. A calling app has the inbox, which is what its role is for. */
export function mailboxesOf({ inbox, mail, automation, entra }: Config, agent: string): readonly string[] {
  if (inbox === undefined) return [];
  if (agent !== INBOX_AGENT && !entra.allowedClients.includes(agent)) {
    return automation.agents.get(agent)?.mailboxes ?? [];
  }
  const further = mail.mailboxes.filter(({ clients }) => clients.includes(agent));
  return [...new Set([inbox.mailbox, ...further.map((mailbox) => mailbox.address)])];
}
