import { ToolError } from "../../../domain/tool-error.ts";
import { backoffMs } from "../../../domain/workflows/backoff.ts";
import { UpstreamFailure } from "../../microsoft/upstream-failure.ts";
import type { Setback } from "../../store/workflows/feeds.ts";

export function setbackAfter(error: unknown, earlierFailures: number): Setback {
  const failures = earlierFailures + 1;
  const retryAt = new Date(Date.now() + backoffMs(failures, Math.random())).toISOString();
  return { failures, retryAt, error: troubleText(error) };
}

/** For an operator. It is stored unsealed, so it quotes no error whose message could hold mail. */
export function troubleText(error: unknown): string {
  if (!(error instanceof UpstreamFailure)) {
    return error instanceof ToolError ? error.message : "The server failed. Its log has the details.";
  }
  const { status, code } = error.upstream;
  return status === 0
    ? "Microsoft 365 did not answer."
    : `Microsoft 365 answered HTTP ${status} ${code.slice(0, 100)}`.trim();
}
