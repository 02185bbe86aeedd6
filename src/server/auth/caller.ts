import type { RunTerms } from "../../../domain/access/modes.ts";
import type { MailScope, RunKind } from "../../../domain/runs/run.ts";

/** The user or app that a verified token identifies. */
export interface Caller {
  readonly kind: "user" | "service";
  /** The Entra object id. */
  readonly id: string;
  /** The client id of the calling app. */
  readonly appId: string;
  readonly tokenId: string | null;
  readonly scopes: readonly string[];
  readonly roles: readonly string[];
  /** The token itself, which the on-behalf-of exchange needs. */
  readonly assertion: string;
  /** Epoch milliseconds. */
  readonly expiresAt: number;
  /** Present when the caller is a run that this server started. */
  readonly run?: RunGrant;
}

export interface RunGrant extends RunTerms {
  readonly id: string;
  readonly kind: RunKind;
  readonly agent: string;
  /** The start that is under way. */
  readonly attempt: string | null;
  /** The work that the run's approvals belong to. It can outlast the run, as a message does. */
  readonly approvalOwner: string;
  readonly scope: MailScope;
}

/** The name that this caller's permissions are stored under. */
export function agentOf(caller: Caller): string {
  return caller.run?.agent ?? caller.appId;
}
