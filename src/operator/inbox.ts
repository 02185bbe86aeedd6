import { refused } from "../../domain/tool-error.ts";
import type { InboxPorts } from "../../endpoints/inbox-agent/ports.ts";
import { inboxConfig } from "../jobs/mailboxes.ts";
import { microsoftClock } from "../microsoft/network.ts";
import { type OperatorCommand, runCommand } from "../server/gate/command.ts";
import { inboxPorts } from "../server/ports/inbox.ts";
import type { Runtime } from "../server/runtime.ts";
import { requireRestoreConfirmed } from "../store/restored.ts";
import { resendInvitation } from "./resend.ts";
import {
  approve,
  decideDomain,
  markHandled,
  type ReviewItem,
  reopen,
  retry,
  reviewList,
  vouch,
} from "./review.ts";

/** An operator's inbox commands, each audited. A domain or an address goes into the audit as a digest. */

const CASE_ACTIONS = { retry, approve, vouch, handled: markHandled, reopen };

export type CaseAction = keyof typeof CASE_ACTIONS;

function withInbox<T>(
  runtime: Runtime,
  command: OperatorCommand,
  work: (ports: InboxPorts) => Promise<T>,
): Promise<T> {
  const portsFor = inboxPorts(runtime, inboxConfig(runtime));
  return runCommand(runtime, { ...command, asMailboxOperator: true }, async (session) => {
    // A decision would change the categories from which "store confirm" learns what was done.
    if (command.writes) await requireRestoreConfirmed(runtime.store);
    return work(portsFor(session));
  });
}

/** Sets the checkpoint once. Moving it later would drop the mail in between, so a second call only reports it. */
export function activate(
  runtime: Runtime,
  since: Date | undefined,
): Promise<{ activatedAt: string; isNew: boolean }> {
  const command = { name: "inbox activate", writes: true, arguments: { since: since?.toISOString() } };
  return withInbox(runtime, command, async ({ ledger }) => {
    const now = (await microsoftClock(runtime.network, runtime.config.microsoft.graphUrl))();
    const time = new Date(since ?? now).toISOString();
    if (Date.parse(time) > now)
      throw refused("invalid_input", "That time is in the future. Mail until then would be skipped.");
    const isNew = (await ledger.activatedAt()) === undefined;
    return { activatedAt: await ledger.activate(time), isNew };
  });
}

export function listReviews(runtime: Runtime, filter: { readonly closed?: boolean }): Promise<ReviewItem[]> {
  return withInbox(runtime, { name: "inbox review", writes: false }, (ports) => reviewList(ports, filter));
}

export async function actOnCase(runtime: Runtime, action: CaseAction, id: string): Promise<void> {
  if (!/^[\da-f]{12}$/.test(id))
    throw refused("invalid_input", 'That is not an id from "gatehouse inbox review".');
  const command = { name: `inbox review ${action}`, writes: true, arguments: { id } };
  await withInbox(runtime, command, (ports) => CASE_ACTIONS[action](id, ports));
}

export function decideOnDomain(runtime: Runtime, domain: string, isCompany: boolean): Promise<string> {
  const audited = { domain: runtime.store.keys.digest("domain", domain.toLowerCase()), isCompany };
  const command = { name: "inbox review domain", writes: true, arguments: audited };
  return withInbox(runtime, command, (ports) => decideDomain(domain, isCompany, ports));
}

export function resend(runtime: Runtime, groupId: string, address: string): Promise<void> {
  const isKnown = inboxConfig(runtime).groups.some(({ id }) => id === groupId);
  const audited = {
    groupId: isKnown ? groupId : null,
    person: runtime.store.keys.digest("recipient", address.toLowerCase()),
  };
  const command = { name: "inbox review resend", writes: true, arguments: audited };
  return withInbox(runtime, command, (ports) => resendInvitation(groupId, address, ports));
}
