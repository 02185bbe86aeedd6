import { DAY_MS } from "../contracts/day.ts";
import type { Summary } from "../inbox/message.ts";
import { refused } from "../tool-error.ts";

export const FOLDERS = ["inbox", "sent", "drafts"] as const;
export type Folder = (typeof FOLDERS)[number];

/** ISO 8601 in UTC. `since` is included and `before` is not. */
export interface Period {
  readonly since: string | undefined;
  readonly before: string | undefined;
}

export interface Search extends Period {
  readonly sender?: string | undefined;
  readonly subject?: string | undefined;
  readonly conversationId?: string | undefined;
  readonly folder?: Folder | undefined;
  readonly skip: number;
}

export interface Hit extends Summary {
  readonly folder: Folder | "other";
  readonly recipients: readonly string[];
}

export interface Found {
  readonly total: number;
  /** One page, newest first. */
  readonly messages: readonly Hit[];
}

const SECOND_MS = 1_000;
/** Later times are written with six-digit years, which Exchange does not read. */
const LATEST_MS = Date.UTC(9999, 11, 31);

/** From two ISO days or times, both included. `until` covers its whole day or second. */
export function periodOf(since: string | undefined, until: string | undefined): Period {
  const start = since === undefined ? undefined : instantOf(since);
  const end = until === undefined ? undefined : instantOf(until) + (until.includes("T") ? SECOND_MS : DAY_MS);
  if (start !== undefined && end !== undefined && start >= end) {
    throw refused("invalid_input", "since is after until. Correct the arguments and call again.");
  }
  return { since: written(start), before: written(end) };
}

function instantOf(dayOrTime: string): number {
  return Date.parse(/T[\d:.]+$/.test(dayOrTime) ? `${dayOrTime}Z` : dayOrTime);
}

function written(instant: number | undefined): string | undefined {
  return instant === undefined
    ? undefined
    : new Date(Math.min(Math.max(instant, 0), LATEST_MS)).toISOString();
}
