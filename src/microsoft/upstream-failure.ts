import { Interruption } from "../../domain/tool-error.ts";

/** Microsoft's status and error code. Its message is dropped, because it can quote data and is localised. */
export interface UpstreamCause {
  /** 0 when no answer came. */
  readonly status: number;
  /** Such as `ErrorItemNotFound`, or `-2147024891, System.UnauthorizedAccessException`. */
  readonly code: string;
}

/** A response over the size limit. With this status, a read is not retried and a write's outcome is unknown. */
export const TOO_LARGE: UpstreamCause = { status: 507, code: "answer_too_large" };

/** A request to Microsoft that failed. The cause goes to the log, and never to the agent. */
export class UpstreamFailure extends Interruption {
  readonly upstream: UpstreamCause;

  constructor(upstream: UpstreamCause) {
    super(...explain(upstream));
    this.upstream = upstream;
  }
}

export function isDenial(error: unknown): boolean {
  return error instanceof UpstreamFailure && error.code === "upstream_denied";
}

function explain({ status, code }: UpstreamCause): [code: string, message: string] {
  if (code === TOO_LARGE.code) {
    return [
      code,
      "Microsoft 365 sent more than this server reads at once, and nothing was changed. Tell an administrator.",
    ];
  }
  if (status === 401 || status === 403) {
    return [
      "upstream_denied",
      "Microsoft 365 denied access, and nothing was changed. Ask an administrator to check this account's permissions.",
    ];
  }
  if (status === 0 || status === 429 || status >= 500) {
    return [
      "upstream_unavailable",
      "Microsoft 365 is busy or did not answer, and nothing was changed. Try again in a minute.",
    ];
  }
  return [
    "upstream_rejected",
    "Microsoft 365 rejected a request, and nothing was changed. Give an administrator the correlation id.",
  ];
}
