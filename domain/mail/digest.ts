import { DAY_MS } from "../contracts/day.ts";
import { isFromFastClock, nextRunAfter } from "../runs/schedule.ts";

const WARNING_DAYS = 30;

export interface DigestTime {
  /** `HH:mm`. */
  readonly at: string;
  readonly timeZone: string;
}

/** The period that one digest reports on, in ISO 8601: after `after`, up to and including `until`. */
export interface Window {
  readonly after: string;
  readonly until: string;
}

export interface Credential {
  readonly kind: "certificate" | "sign_in";
  readonly validFrom: Date;
  readonly validTo: Date;
}

/**
 * The digest that is due, if one is. Its window ends at the time it was due, and not when it is sent, so every
 * replica and every retry reports the same runs. Days that were missed make one longer window.
 */
export function dueWindow(
  { at, timeZone }: DigestTime,
  last: string | undefined,
  now: Date,
): Window | undefined {
  const [hour, minute] = at.split(":").map(Number);
  const schedule = { cron: `${minute} ${hour} * * *`, timeZone };
  let due: Date | undefined;
  // Two days back, since a day can have 25 hours.
  let next = nextRunAfter(schedule, new Date(now.getTime() - 2 * DAY_MS));
  for (; next !== undefined && next <= now; next = nextRunAfter(schedule, next)) due = next;
  if (due === undefined) return undefined;

  const dayBefore = new Date(due.getTime() - DAY_MS).toISOString();
  const after = last === undefined || isFromFastClock(last, now) ? dayBefore : last;
  const until = due.toISOString();
  return after < until ? { after, until } : undefined;
}

/** Within 30 days of its end. A short-lived one is not worth a warning until its last third. */
export function isAboutToExpire({ validFrom, validTo }: Credential, now: Date): boolean {
  const third = (validTo.getTime() - validFrom.getTime()) / 3;
  // At least a day, or it could end between two digests that both said nothing.
  const warningMs = Math.max(Math.min(WARNING_DAYS * DAY_MS, third), DAY_MS);
  return validTo.getTime() - now.getTime() <= warningMs;
}
