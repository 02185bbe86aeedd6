import { type Case, referenceOf, type State } from "../../domain/inbox/case.ts";
import { oneLine } from "../../domain/inbox/firewall/characters.ts";
import { LONGEST_ADDRESS } from "../../domain/inbox/message.ts";
import { explanationOf } from "../../domain/runs/explanations.ts";
import type { Workflow } from "../../domain/workflows/definition.ts";
import { type Arrival, whyNotStarted } from "../../domain/workflows/trigger.ts";
import type { InboxPorts } from "../../endpoints/inbox-agent/ports.ts";
import { activation, knownSenders, storedCase, triage } from "../../endpoints/inbox-agent/reading.ts";
import { inboxConfig } from "../jobs/mailboxes.ts";
import { inboxExchange } from "../jobs/stray-mail.ts";
import { findMail, type Placed } from "../microsoft/mail/all-folders.ts";
import type { Session } from "../microsoft/session.ts";
import type { Runtime } from "../server/runtime.ts";
import { EXPLANATIONS, reviewCaseOf } from "../store/inbox/review-list.ts";
import { listJobs } from "../store/jobs/jobs.ts";
import { listWorkflows } from "../store/workflows/definitions.ts";

/** What became of a mail, and why. */

export interface MailStatus {
  /** `ignored` is mail that was never seen in the inbox, and is not a member's. */
  readonly state: State | "ignored";
  readonly reason: string;
  readonly explanation: string;
}

export interface FoundMail extends MailStatus {
  /** As the review commands take it. */
  readonly id: string;
  readonly messageId: string;
  readonly from: string;
  /** Empty once the mail has been deleted for good. */
  readonly subject: string;
  readonly receivedAt: string;
  readonly folder: Placed<Arrival>["place"] | "gone";
  readonly workflows: readonly WorkflowStart[];
}

interface WorkflowStart {
  readonly name: string;
  readonly started: boolean;
  readonly explanation: string;
}

const BY_STATE: Partial<Record<State, string>> = {
  pending: "It waits for the agent.",
  waiting: "It is under way, and the next run continues it.",
  completed: "Everything that it asked for has been dealt with.",
  answered: "It has been answered from the mailbox.",
};

const SKIPPED: Readonly<Record<string, string>> = {
  sender_not_authenticated: "Its sender is not authenticated.",
  answered_by_another: "Someone else answers the mail.",
};

const NOT_IN_INBOX = {
  junk: { reason: "in_junk", explanation: "It is in Junk, where the agent does not look." },
  other: { reason: "moved_unseen", explanation: "It left the inbox before Gatehouse saw it." },
};

export async function statusOf(caseRecord: Case, ports: InboxPorts): Promise<MailStatus> {
  const { state } = caseRecord;
  const [listed] = await reviewCaseOf(caseRecord, ports);
  const reason = listed?.reason ?? caseRecord.reason ?? state;
  if (state === "automated") {
    const kind = reason.replaceAll("_", " ");
    return {
      state,
      reason,
      explanation: `Its headers or sender mark it as automated mail (${kind}), so it gets no reply.`,
    };
  }
  return { state, reason, explanation: EXPLANATIONS[reason] ?? BY_STATE[state] ?? reason };
}

/** Newest first. */
export async function findCases(
  runtime: Runtime,
  session: Session,
  ports: InboxPorts,
  query: { readonly text: string; readonly limit: number },
): Promise<FoundMail[]> {
  const since = await activation(ports);
  const mails = await findMail(inboxExchange(runtime, session), { ...query, since });
  const [known, workflows] = await Promise.all([knownSenders(mails, ports), listWorkflows(runtime.store)]);
  const found: FoundMail[] = [];
  const keys = new Set<string>();
  for (const mail of mails) {
    const stored = await storedCase(mail, ports);
    const caseRecord = stored ?? triage(mail, ports, known);
    const ignored = !stored && mail.place !== "inbox" && NOT_IN_INBOX[mail.place];
    keys.add(caseRecord.key);
    found.push({
      // Only the mailbox can lead back to mail that the ledger has not seen.
      id: stored ? referenceOf(stored.key) : mail.id,
      messageId: mail.id,
      from: oneLine(mail.from.address, LONGEST_ADDRESS),
      subject: oneLine(mail.subject, 255),
      receivedAt: mail.receivedAt,
      folder: mail.place,
      ...(ignored ? { state: "ignored", ...ignored } : await statusOf(caseRecord, ports)),
      workflows: await workflowStarts(runtime, workflows, { mail, caseRecord, known }, ports),
    });
  }

  // The ledger keeps no subject, so mail that has left the mailbox is found by its sender.
  const oldest = mails.length < query.limit ? "" : (mails.at(-1)?.receivedAt ?? "");
  for (const caseRecord of await ports.ledger.casesIn([
    "pending",
    "waiting",
    "review",
    "completed",
    "closed",
    "answered",
  ])) {
    const { key, receivedAt, personalData: { sender = "", messageId = "" } = {} } = caseRecord;
    if (keys.has(key) || receivedAt <= oldest || !sender.includes(query.text.toLowerCase())) continue;
    const from = oneLine(sender, LONGEST_ADDRESS);
    const status = await statusOf(caseRecord, ports);
    found.push({
      id: referenceOf(key),
      messageId,
      from,
      subject: "",
      receivedAt,
      folder: "gone",
      ...status,
      workflows: [],
    });
  }
  return found.toSorted((a, b) => b.receivedAt.localeCompare(a.receivedAt)).slice(0, query.limit);
}

/** A job is a fact. Where there is none, the mail is compared with the workflow as it is now. */
async function workflowStarts(
  runtime: Runtime,
  workflows: readonly Workflow[],
  { mail, caseRecord, known }: { mail: Placed<Arrival>; caseRecord: Case; known: ReadonlySet<string> },
  { settings }: InboxPorts,
): Promise<WorkflowStart[]> {
  const { store } = runtime;
  const { mailbox } = inboxConfig(runtime);
  const jobs = await listJobs(store, {
    kind: "workflow",
    event: store.keys.digest("event", mailbox, caseRecord.key),
  });
  const unmatched = workflows.filter(({ id }) => !jobs.some(({ workflowId }) => workflowId === id));

  function whyNot(workflow: Workflow): string {
    if (workflow.mailbox !== mailbox) return "The workflow watches another mailbox.";
    if (!workflow.enabled) return "The workflow is disabled.";
    const otherwise =
      mail.place === "inbox"
        ? "The mail matches now. It has yet to be polled, or came before the filters were changed."
        : "The mail was not in the inbox when it was polled.";
    return whyNotStarted(mail, workflow, settings, known) ?? otherwise;
  }

  return [
    ...jobs.map(({ workflow, state, reason, version }) => ({
      name: workflow ?? "",
      started: version !== null,
      explanation: `The mail matched, and its job is ${state}.${reason ? ` ${SKIPPED[reason] ?? explanationOf(reason)}` : ""}`,
    })),
    ...unmatched.map((workflow) => ({ name: workflow.name, started: false, explanation: whyNot(workflow) })),
  ];
}
