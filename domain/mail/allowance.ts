import { type ToolError, waiting } from "../tool-error.ts";

const HOUR_MS = 3_600_000;

export const SEND_LIMIT = "send_limit";

/** The mail that counts against a mailbox's hourly cap. */
export function countedMail(now: string): { readonly purpose: "free_text"; readonly since: string } {
  return { purpose: "free_text", since: new Date(Date.parse(now) - HOUR_MS).toISOString() };
}

export function sendLimit(sendsPerHour: number): ToolError {
  return waiting(
    SEND_LIMIT,
    `Nothing was sent: this mailbox has sent ${sendsPerHour} mails in the last hour (mail.sendsPerHour). Repeat this call later.`,
  );
}
