import type { Account, AgentPorts } from "../../../endpoints/inbox-agent/mail/ports.ts";
import {
  closedMailbox,
  confinedLedger,
  confinedMailbox,
  otherAccount,
  usableMailboxes,
} from "../../../endpoints/inbox-agent/mail/reach.ts";
import type { InboxConfig } from "../../../endpoints/inbox-agent/settings.ts";
import { mailboxesIn, mailboxesOf, ownDomainsIn } from "../../config/mail.ts";
import type { PortsFor } from "../gate/dispatcher.ts";
import type { Runtime } from "../runtime.ts";
import { inboxPorts } from "./inbox.ts";

/** The inbox endpoint's ports. Every tool gets its mailbox here, narrowed to what the caller and its run may see. */
export function agentPorts(runtime: Runtime, inbox: InboxConfig): PortsFor<AgentPorts> {
  const { config } = runtime;
  const addresses = mailboxesIn(config);
  const ownAddresses = [...addresses, ...inbox.aliases];
  const settings = {
    ...config.mail,
    ownAddresses,
    ownDomains: ownDomainsIn(config),
    trustedSealers: inbox.trustedSealers,
  };
  const portsOf = new Map(addresses.map((mailbox) => [mailbox, inboxPorts(runtime, { ...inbox, mailbox })]));
  const portsOfInbox = inboxPorts(runtime, inbox);

  return (session, { agent, isGranted }) => {
    const { scope } = session;
    const usable = usableMailboxes(mailboxesOf(config, agent), scope);
    const ports = portsOfInbox(session);
    const own = { mailbox: ports.mailbox, outbox: ports.outbox };

    function account(address = usable[0] ?? ""): Account {
      const hasInboxAgent = address === inbox.mailbox;
      const opened = hasInboxAgent ? own : portsOf.get(address)?.(session);
      if (opened === undefined || !usable.includes(address)) throw otherAccount(usable);
      const { mailbox, outbox } = opened;
      return { address, hasInboxAgent, outbox, mailbox: scope ? confinedMailbox(mailbox, scope) : mailbox };
    }

    return Object.assign(ports, {
      mailbox: usable.includes(inbox.mailbox) ? account(inbox.mailbox).mailbox : closedMailbox(usable),
      ledger: scope ? confinedLedger(ports.ledger) : ports.ledger,
      mail: { settings, agent, scope, account, maySearch: () => isGranted("email_search") },
    });
  };
}
