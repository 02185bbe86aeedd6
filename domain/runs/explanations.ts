import { REPLY_LIMIT } from "../inbox/daily-limits.ts";
import { SEND_LIMIT } from "../mail/allowance.ts";
import { MAIL_UNCONFIRMED, UNCONFIRMED_ADVICE } from "../mail/unconfirmed.ts";

const LOGIN = 'Run "gatehouse login", and the work carries on.';

const EXPLANATIONS = new Map([
  ["no_output", "The agent ended without a final answer."],
  ["no_evidence", "The agent answered without having read the message."],
  ["no_receipt", "The agent ended, but the server has no record of the call that its job needed."],
  ["no_action", "The agent ended without acting on its message or closing it."],
  [MAIL_UNCONFIRMED, UNCONFIRMED_ADVICE],
  ["approval_denied", "An operator denied its call."],
  ["approval_expired", "Nobody decided on its call in time."],
  ["timed_out", "It took longer than automation.runner.minutes."],
  ["runner_failed", "The command exited with an error. Its last words are in the run's diagnostics."],
  ["runner_missing", "The command could not be started. Install Codex, or set automation.runner.command."],
  ["interrupted", "The process that ran it stopped."],
  ["agent_unavailable", "Its agent has been disabled or removed."],
  [SEND_LIMIT, "Its mailbox has reached mail.sendsPerHour. It carries on when there is room."],
  [REPLY_LIMIT, "Its reply would pass a daily limit on replies to non-members, so it was not sent."],
  ["not_signed_in", `No sign-in is stored. ${LOGIN}`],
  ["sign_in_expired", `Entra no longer accepts the stored sign-in. ${LOGIN}`],
]);

/** What a run's code means, for an operator. */
export function explanationOf(code: string | null): string | null {
  return code === null ? null : (EXPLANATIONS.get(code) ?? `A call that it depends on ended with ${code}.`);
}
