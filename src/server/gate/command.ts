import { failed } from "../../../domain/tool-error.ts";
import type { Session } from "../../microsoft/session.ts";
import { Problem } from "../../problem.ts";
import type { Runtime } from "../runtime.ts";
import { startAuditRecorder } from "./audit-recorder.ts";
import { toToolError } from "./boundary.ts";
import { openSession } from "./session.ts";

const COMMAND_SECONDS = 600;

export interface OperatorCommand<Result = unknown> {
  /** As the audit names it, such as `inbox activate`. */
  readonly name: string;
  readonly writes: boolean;
  /** Reaches Microsoft as unattended work does, and so sees the mailbox and the Teams as the agent will. */
  readonly asMailboxOperator?: boolean;
  /** How long it may take, if that is more than ten minutes. */
  readonly seconds?: number;
  /** Nothing personal: these go into the audit. */
  readonly arguments?: Readonly<Record<string, unknown>>;
  /** For a command whose result can be a failure, such as a check: the code to audit that result with. */
  readonly failureIn?: (result: Result) => string | undefined;
}

/**
 * Runs an operator's command, audited like a call. It is authorised by a console sign-in or, on the host, by the
 * state key. By default it reaches Microsoft with the server's own certificate.
 */
export async function runCommand<T>(
  runtime: Runtime,
  command: OperatorCommand<NoInfer<T>>,
  work: (session: Session) => Promise<T>,
): Promise<T> {
  const { operator } = runtime;
  const callerId = operator?.id ?? "host";
  const auditRecorder = startAuditRecorder(runtime, {
    endpoint: operator ? "console" : "cli",
    tool: command.name,
    callerId,
    appId: operator?.appId ?? null,
    tokenId: operator?.tokenId ?? null,
  });
  auditRecorder.note({ arguments: command.arguments ?? {} });
  if (command.writes) await auditRecorder.intent();

  const { identity, tokens } = command.asMailboxOperator
    ? runtime.unattended
    : { identity: "service" as const, tokens: runtime.credentials.service };
  const session = openSession(runtime, {
    callerId,
    identity,
    correlationId: auditRecorder.correlationId,
    tokens,
    seconds: command.seconds ?? COMMAND_SECONDS,
  });
  const result = await work(session)
    .finally(session.close)
    .catch(async (error: unknown) => {
      const toolError = toToolError(error, session.hasSentWrite);
      await auditRecorder
        .end({ outcome: toolError.outcome, code: toolError.code, items: session.written, error })
        .catch((auditError: unknown) => {
          throw toToolError(auditError, session.hasSentWrite);
        });
      throw toolError === error || error instanceof Problem
        ? error
        : Object.assign(toolError, { cause: error });
    });
  const code = command.failureIn?.(result);
  await auditRecorder
    .end({ outcome: code ? "failed" : "ok", code, items: session.written })
    .catch((auditError: unknown) => {
      // An operator who was told that nothing had changed might delete a key that the store now needs.
      throw command.writes
        ? failed(
            "audit_unavailable",
            'This was done, but its outcome could not be audited. Run "gatehouse doctor" to check the store.',
          )
        : auditError;
    });
  return result;
}
