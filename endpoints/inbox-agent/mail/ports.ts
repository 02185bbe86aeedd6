import type { OwnNames } from "../../../domain/inbox/message.ts";
import type { MailScope } from "../../../domain/runs/run.ts";
import type { InboxPorts } from "../ports.ts";

/** What a tool on the inbox endpoint is given. Its mailboxes show only what this caller may see. */
export interface AgentPorts extends InboxPorts {
  readonly mail: MailPorts;
}

export interface MailPorts {
  readonly settings: MailSettings;
  readonly agent: string;
  readonly scope: MailScope | undefined;
  /** Whether the caller is granted `email_search`, and with it mail of any age in any folder. */
  readonly maySearch: () => boolean;
  /** Opens a mailbox that the caller was given, by default its first. Any other is refused. */
  readonly account: (address: string | undefined) => Account;
}

/** `ownAddresses` has every configured mailbox, so that no two of them can reply to each other in a loop. */
export interface MailSettings extends OwnNames {
  readonly allowedRecipients: readonly string[];
  readonly sendsPerHour: number;
}

export interface Account extends Pick<InboxPorts, "mailbox" | "outbox"> {
  readonly address: string;
  /** Whether the inbox agent works in it, and so the ledger knows its messages. */
  readonly hasInboxAgent: boolean;
}
