import { createSecretKey, randomBytes } from "node:crypto";
import { jwtVerify, SignJWT } from "jose";
import type { Run } from "../../../domain/runs/run.ts";
import { refused, type ToolError } from "../../../domain/tool-error.ts";
import type { WriteGuard } from "../../microsoft/session.ts";
import { RUN_APP_ID } from "../../store/audit-reading.ts";
import { clearReplied, permitWrite, readRun } from "../../store/jobs/runs.ts";
import type { Store } from "../../store/store.ts";
import type { Caller, RunGrant } from "./caller.ts";
import { invalidToken } from "./challenge.ts";
import type { Unattended } from "./unattended.ts";

const PREFIX = "run_";
const CLAIMS = { issuer: "gatehouse", audience: "run" };
/** A token outlasts the time limit of its start by this much, so that a clock that jumps an hour ends no run. */
const SPARE_MINUTES = 120;

export interface RunTokens {
  readonly issue: (runId: string, attempt: string, minutes: number) => Promise<string>;
  readonly verify: (token: string) => Promise<Caller>;
}

export function isRunToken(token: string): boolean {
  return token.startsWith(PREFIX);
}

export function runEnded(): ToolError {
  return invalidToken("run_ended", "This run has ended, paused or been cancelled. Stop here.");
}

/** Stops a run's writes once it is cancelled. `refusal` is the call's result if it did. */
export function writeGuard(
  store: Store,
  { id, scope }: RunGrant,
): WriteGuard & { refusal: () => ToolError | false } {
  let hasRefused = false;
  return {
    async permit(sendsMail) {
      hasRefused ||= !(await permitWrite(store, id, sendsMail && scope.replyTo !== undefined));
      return !hasRefused;
    },
    mailRefused: () => clearReplied(store, id),
    refusal: () =>
      hasRefused && refused("run_ended", "The run has ended, so this call stopped before its next write."),
  };
}

/**
 * A token works for one start. The key never leaves this process's memory, so a command
 * that outlives the server holds a dead token.
 */
export function runTokens(store: Store, unattended: Unattended): RunTokens {
  const key = createSecretKey(randomBytes(32));
  return {
    issue: async (runId, attempt, minutes) =>
      PREFIX +
      (await new SignJWT({ sub: runId, jti: attempt })
        .setProtectedHeader({ alg: "HS256" })
        .setIssuer(CLAIMS.issuer)
        .setAudience(CLAIMS.audience)
        .setExpirationTime(`${Math.ceil(minutes) + SPARE_MINUTES} minutes`)
        .sign(key)),

    async verify(token) {
      const verified = await jwtVerify(token.slice(PREFIX.length), key, {
        ...CLAIMS,
        algorithms: ["HS256"],
      }).catch(() => undefined);
      const run =
        verified?.payload.sub === undefined ? undefined : await readRun(store, verified.payload.sub);
      if (!run?.attempt || run.attempt !== verified?.payload.jti) throw runEnded();
      return runCaller(await unattended.caller(), run);
    },
  };
}

/** Microsoft sees the mailbox operator. The gate sees the run, and the audit names it as the token. */
export function runCaller(operator: Caller, { id, kind, agent, attempt, content }: Run): Caller {
  if (content?.snapshot === undefined) throw runEnded();
  const { snapshot, limits, scope, approvalOwner } = content;
  const run = { id, kind, agent, attempt, snapshot, limits, scope, approvalOwner };
  return { ...operator, appId: RUN_APP_ID, tokenId: id, run };
}
