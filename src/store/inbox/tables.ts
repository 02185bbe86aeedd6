import type { Action, State } from "../../../domain/inbox/case.ts";
import type { Origin } from "../../../domain/inbox/thread.ts";

/** Keys, recipients, mailboxes, domains and items are keyed digests. `dossier`, `note` and `draft_id` are sealed. */
export interface InboxTables {
  inbox_messages: { digest: string; case_key: string; received_at: string };
  inbox_cases: CaseRow;
  inbox_notes: { key: string; note: string; temporary_since: string | null };
  mail_sends: SendRow;
}

export interface CaseRow {
  key: string;
  received_at: string;
  state: State;
  since: string;
  action: Action | null;
  reason: string | null;
  runs: number;
  /** A JSON object of digests and codes. */
  progress: string | null;
  dossier: string | null;
}

export interface SendRow {
  key: string;
  mailbox: string;
  purpose: Origin["purpose"];
  group_id: string | null;
  recipient: string;
  fingerprint: string;
  /**
   * `reserved`: counted against the reply limits, with no request made yet. `sending`: from just before the request
   * to send until it is answered. `errored`: the answer was a server error, so Exchange may or may not have the mail.
   */
  state: "reserved" | "drafting" | "drafted" | "sending" | "errored" | "accepted" | "sent";
  changed_at: string;
  item: string | null;
  draft_id: string | null;
  /** Set on a reply that counts against the limits for non-members. */
  reply_mailbox: string | null;
  reply_domain: string | null;
  /** When creating the draft was retried. It is cleared once Drafts has been checked for a stray. */
  redrafted_at: string | null;
}
