import type { ToolError } from "../../../domain/tool-error.ts";
import type { Result } from "../../../endpoints/tool.ts";
import type { Session } from "../../microsoft/session.ts";
import type { AuditRecorder } from "./audit-recorder.ts";
import { toToolError } from "./boundary.ts";

export interface Answer {
  readonly result: { readonly outcome: string } & Record<string, unknown>;
  /** Why the outcome is not `ok`. */
  readonly toolError?: ToolError;
}

type Effects = Pick<Session, "hasSentWrite" | "written">;

export const NO_WRITES: Effects = { hasSentWrite: false, written: [] };

/** Records how a call ended, and only then gives its answer. */
export async function auditAndAnswer(
  auditRecorder: AuditRecorder,
  ending: { result: Result } | { error: unknown },
  { hasSentWrite, written: items }: Effects,
): Promise<Answer> {
  const answerFor = (toolError: ToolError): Answer => {
    const { outcome, code, message, details } = toolError;
    return {
      toolError,
      result: { outcome, code, message, ...details, correlationId: auditRecorder.correlationId },
    };
  };
  try {
    if ("result" in ending) {
      await auditRecorder.end({ outcome: "ok", items });
      return { result: { outcome: "ok", ...ending.result } };
    }
    const toolError = toToolError(ending.error, hasSentWrite);
    await auditRecorder.end({ outcome: toolError.outcome, code: toolError.code, items, error: ending.error });
    return answerFor(toolError);
  } catch (auditError) {
    return answerFor(toToolError(auditError, hasSentWrite));
  }
}
