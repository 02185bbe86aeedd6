import type { OwnNames } from "../../../domain/inbox/message.ts";
import type { MailScope } from "../../../domain/runs/run.ts";
import type { InboxPorts } from "../ports.ts";

/** What a tool on the inbox endpoint is given. Its mailboxes show only what this caller may see. */
export interface AgentPorts extends InboxPorts {
  readonly mail: MailPorts;
}

/** The ids of a sender's working groups. `undefined` if they could not be read. */
export type GroupHint = readonly string[] | undefined;

export interface MailPorts {
  readonly settings: MailSettings;
  readonly agent: string;
  readonly scope: MailScope | undefined;
  /** Whether the caller is granted `email_search`, and with it mail of any age in any folder. */
  readonly maySearch: () => boolean;
  /**
   * Gives a sender's groups as this caller read them a moment ago, or else reads them. Teams allows four reads of a
   * roster a second, so a burst of mail shares them. It is for hints: every action reads the rosters itself.
   */
  readonly recentGroups: (sender: string, read: () => Promise<GroupHint>) => Promise<GroupHint>;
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
