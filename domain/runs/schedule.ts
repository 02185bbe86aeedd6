import { Cron } from "croner";

export interface Schedule {
  readonly cron: string;
  readonly timeZone: string;
}

/** Throws if the pattern or the zone is not valid. `undefined` for a pattern that never matches again. */
export function nextRunAfter({ cron, timeZone }: Schedule, time: Date): Date | undefined {
  return new Cron(cron, { timezone: timeZone }).nextRun(time) ?? undefined;
}

/** Replicas' clocks may differ by this much. */
const CLOCK_TOLERANCE_MS = 60_000;

/** Whether a stored time of something past lies ahead, because a clock that ran fast recorded it. */
export function isFromFastClock(recorded: string, now: Date): boolean {
  return Date.parse(recorded) > now.getTime() + CLOCK_TOLERANCE_MS;
}
