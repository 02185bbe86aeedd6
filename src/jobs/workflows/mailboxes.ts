import type { InboxPorts } from "../../../endpoints/inbox-agent/ports.ts";
import { mailboxesIn } from "../../config/mail.ts";
import { type Exchange, exchangeFor } from "../../microsoft/mail/exchange.ts";
import type { Session } from "../../microsoft/session.ts";
import { inboxPorts } from "../../server/ports/inbox.ts";
import type { Runtime } from "../../server/runtime.ts";

export interface WatchedMailbox {
  readonly address: string;
  /** Whether the inbox agent works in it too, and so must be told which messages a workflow answers. */
  readonly hasInboxAgent: boolean;
  readonly exchangeOf: (session: Session) => Exchange;
  readonly portsOf: (session: Session) => InboxPorts;
}

export function watchedMailboxes(runtime: Runtime): WatchedMailbox[] {
  const { config, network } = runtime;
  const { inbox } = config;
  if (inbox === undefined) return [];
  const addresses = mailboxesIn(config);
  // Mail from any of them counts as our own, so that two workflows cannot answer each other for ever.
  const aliases = [...inbox.aliases, ...addresses];
  return addresses.map((address) => ({
    address,
    hasInboxAgent: address === inbox.mailbox,
    exchangeOf: exchangeFor(network, config.microsoft.graphUrl, address),
    portsOf: inboxPorts(runtime, { ...inbox, mailbox: address, aliases }),
  }));
}

/** Throws unless the mailbox can be read now. It is opened afresh, so that nothing remembered can answer. */
export async function proveReadable(
  { config, network }: Runtime,
  address: string,
  session: Session,
): Promise<void> {
  await exchangeFor(network, config.microsoft.graphUrl, address)(session).folderId("inbox");
}
