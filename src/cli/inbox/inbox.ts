import { isDailyLimit } from "../../../domain/inbox/daily-limits.ts";
import {
  activate,
  actOnCase,
  type CaseAction,
  decideOnDomain,
  listReviews,
  resend,
} from "../../operator/inbox.ts";
import { preflight } from "../../operator/preflight.ts";
import type { ReviewItem } from "../../operator/review.ts";
import { isRestoreUnconfirmed, RESTORE_UNCONFIRMED } from "../../store/restored.ts";
import { type ReportOptions, withRuntime } from "../options.ts";
import { print, printable, printJson } from "../output.ts";

const RESULTS: Record<CaseAction, string> = {
  retry: "The message is pending again. The next run will handle it.",
  approve: "The daily limit is lifted, for this message only. The next run will handle it.",
  vouch: "The sender is confirmed, for this message only. The next run will handle it.",
  handled: "The message is marked as handled.",
  reopen: "The message is pending again. The next run will handle it.",
};

function report({ json }: ReportOptions, value: unknown, lines: readonly string[]): Promise<void> {
  return json ? printJson(value) : print(lines.map(printable).join("\n"));
}

export async function activateInbox(options: ReportOptions & { readonly since?: Date }): Promise<void> {
  const { activatedAt, isNew } = await withRuntime(options, (runtime) => activate(runtime, options.since));
  const state = isNew ? "is active" : "was already active, and its checkpoint is unchanged";
  await report(options, { activatedAt, isNew }, [
    `The inbox ${state}. Mail from ${activatedAt} on is handled.`,
  ]);
}

export async function checkInbox(options: ReportOptions): Promise<void> {
  const { checks, model, reasoning } = await withRuntime(options, async (runtime) => ({
    ...runtime.config.automation.harness,
    checks: await preflight(runtime),
  }));
  const ok = checks.every(({ problems }) => problems.length === 0);
  const lines = checks.flatMap(({ name, problems }) => [
    `${problems.length === 0 ? "ok  " : "FAIL"}  ${name}`,
    ...problems.map((problem) => `      ${problem}`),
  ]);
  await report(options, { ok, model, reasoning, checks }, [
    ...lines,
    `The model is ${model}, with ${reasoning} reasoning.`,
  ]);
  if (!ok) process.exitCode = 1;
}

export async function list(options: ReportOptions & { readonly closed?: boolean }): Promise<void> {
  const [items, isIncomplete] = await withRuntime(options, (runtime) =>
    Promise.all([listReviews(runtime, options), isRestoreUnconfirmed(runtime.store)]),
  );
  const nothing = options.closed ? "Nothing has been closed lately." : "Nothing needs a person.";
  const lines = [...items.flatMap(described), ...(isIncomplete ? [RESTORE_UNCONFIRMED] : [])];
  await report(options, items, lines.length === 0 ? [nothing] : lines);
}

/** Not a table, which would break a link across lines. */
function described({ id, since, from, subject, reason, explanation, domains, link }: ReviewItem): string[] {
  const details = [
    explanation,
    ...(isDailyLimit(reason) ? [`Let it through with: gatehouse inbox review approve ${id}`] : []),
    ...domains.map((each) => `Decide with: gatehouse inbox review domain ${each} company|generic`),
    link ?? "The message is no longer in the mailbox.",
  ];
  return [
    `${id}  ${since.slice(0, 16)}Z  ${from ?? ""}  ${subject ?? ""}`,
    ...details.map((line) => `    ${line}`),
  ];
}

export async function act(action: CaseAction, id: string, options: ReportOptions): Promise<void> {
  await withRuntime(options, (runtime) => actOnCase(runtime, action, id));
  await report(options, { id, action }, [RESULTS[action]]);
}

export async function domain(written: string, isCompany: boolean, options: ReportOptions): Promise<void> {
  const decided = await withRuntime(options, (runtime) => decideOnDomain(runtime, written, isCompany));
  const effect = isCompany
    ? "is a company. The next run makes its folder and sends the link"
    : "gets Teams only";
  await report(options, { domain: decided, isCompany }, [`${decided} ${effect}.`]);
}

export async function resendInvitation(
  groupId: string,
  address: string,
  options: ReportOptions,
): Promise<void> {
  await withRuntime(options, (runtime) => resend(runtime, groupId, address));
  await report(options, { groupId, sent: true }, ["The invitation is in Sent Items."]);
}
