import { createHash } from "node:crypto";
import { referenceOf } from "../../../domain/inbox/case.ts";
import type { InboxPorts } from "../../../endpoints/inbox-agent/ports.ts";
import type { InboxConfig } from "../../../endpoints/inbox-agent/settings.ts";
import { ownDomainsIn } from "../../config/mail.ts";
import { exchangeFor } from "../../microsoft/mail/exchange.ts";
import { mailbox } from "../../microsoft/mail/mailbox.ts";
import { outbox } from "../../microsoft/mail/outbox.ts";
import type { Session } from "../../microsoft/session.ts";
import { workspacePorts } from "../../microsoft/workspace/ports.ts";
import { inboxLedger } from "../../store/inbox/ledger.ts";
import { inboxNotes } from "../../store/inbox/notes.ts";
import { sendLog } from "../../store/inbox/send-log.ts";
import { inspect } from "../attachments/inspect.ts";
import { withSignedMailUnwrapped } from "../attachments/signed-mail.ts";
import { screen } from "../firewall/screen.ts";
import type { Runtime } from "../runtime.ts";

export function inboxPorts(runtime: Runtime, config: InboxConfig): (session: Session) => InboxPorts {
  const { store, network } = runtime;
  const ownAddresses = [config.mailbox, ...config.aliases];
  const settings = {
    ...config,
    ownAddresses,
    ownDomains: ownDomainsIn(runtime.config),
  };
  const ledger = inboxLedger(store, config);
  const notes = inboxNotes(store);
  const sends = sendLog(store, config.mailbox);
  const exchangeOf = exchangeFor(network, runtime.config.microsoft.graphUrl, config.mailbox);

  return (session) => {
    const exchange = exchangeOf(session);
    return {
      callerId: session.callerId,
      settings,
      ledger: {
        ...ledger,
        save(caseRecord) {
          const item = `message:${referenceOf(caseRecord.key)}`;
          if (!session.written.includes(item)) session.written.push(item);
          return ledger.save(caseRecord);
        },
      },
      notes,
      mailbox: withSignedMailUnwrapped(mailbox(exchange, config.categoryPrefix), session.signal),
      outbox: outbox(exchange, sends),
      workspace: workspacePorts(runtime, session, config, (bytes) => inspect(bytes, session.signal)),
      now: () => new Date().toISOString(),
      hold: session.hold,
      screen: (mail) => screen(mail, session.signal),
      sha256: (bytes) => createHash("sha256").update(bytes).digest("hex"),
    };
  };
}
