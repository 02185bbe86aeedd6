import type { Watch } from "../microsoft/session.ts";

/**
 * Everything that metrics and traces receive. Each name comes from a fixed set in the code, and there is no field for
 * a URL, an argument or a caller. So they cannot leak one, and the number of labels is bounded.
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
