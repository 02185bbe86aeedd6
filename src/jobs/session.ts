import { randomUUID } from "node:crypto";
import type { Session } from "../microsoft/session.ts";
import { openSession } from "../server/gate/session.ts";
import type { Runtime } from "../server/runtime.ts";

const SECONDS = 120;

/**
 * Lets background work reach Microsoft as the mailbox operator. When the stored sign-in has lapsed, the first
 * request throws a `Halt` that `needsLogin` knows. Work that writes to Microsoft belongs in the audit as well.
 */
export async function asMailboxOperator<T>(
  runtime: Runtime,
  stopping: AbortSignal,
  work: (session: Session) => Promise<T>,
): Promise<T> {
  stopping.throwIfAborted();
  const { identity, tokens } = runtime.unattended;
  const session = openSession(runtime, {
    callerId: "server",
    identity,
    tokens,
    correlationId: randomUUID(),
    seconds: SECONDS,
  });
  const close = (): void => void session.close();
  stopping.addEventListener("abort", close);
  try {
    return await work(session);
  } finally {
    stopping.removeEventListener("abort", close);
    await session.close();
  }
}
