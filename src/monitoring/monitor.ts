import type { Watch } from "../microsoft/session.ts";

/**
 * All that metrics and traces are told. Every name here is one of a few that the code itself holds, and there is no
 * place for a URL, an argument or a caller, so neither can leak one or grow without bound.
 */
export interface Monitor {
  readonly watchCall: (call: WatchedCall) => CallWatch;
  /** Work that no agent's call asked for, such as polling a mailbox. */
  readonly watchServer: (correlationId: string) => Watch;
  readonly close: () => Promise<void>;
}

export interface WatchedCall {
  readonly endpoint: string;
  readonly tool: string;
  readonly correlationId: string;
}

export interface CallWatch extends Watch {
  readonly end: (outcome: string, code: string | undefined) => void;
}

export function requestOutcome(status: number): string {
  if (status === 0) return "no_answer";
  if (status === 429) return "throttled";
  if (status < 300) return "ok";
  return status < 500 ? "refused" : "failed";
}
