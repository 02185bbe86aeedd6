import { write, writeSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";

/** About 12,000 lines. */
const MOST_BUFFERED = 4 * 1024 * 1024;
const RETRY_MS = 20;
const FLUSH_MS = 1_000;

const writeTo = promisify(write);

async function waitWhile(isSo: () => boolean): Promise<void> {
  const deadline = performance.now() + FLUSH_MS;
  while (isSo() && performance.now() < deadline) await sleep(5);
}

export interface LogOutput {
  readonly write: (line: string) => void;
  /** Gives the buffered lines a second to be written. False if a write is stuck, which would keep Node from exiting. */
  readonly flush: () => Promise<boolean>;
  /** One attempt, for a process that is exiting. */
  readonly flushSync: () => void;
}

/**
 * Writes lines without ever waiting or throwing. While the file is full, or the pipe stalled or closed, they are
 * buffered and then dropped. pino's own output retries in a loop that blocks the process.
 */
export function logOutput(fd: number, onLost: (lines: number) => void): LogOutput {
  let buffered = "";
  let lost = 0;
  let draining: Promise<void> | undefined;
  let isInWrite = false;

  async function drain(): Promise<void> {
    while (buffered !== "") {
      let bytes = Buffer.from(buffered);
      buffered = "";
      // Only now is there room for the line that says so.
      if (lost > 0) onLost(lost);
      lost = 0;
      while (bytes.length > 0) {
        isInWrite = true;
        const result = await writeTo(fd, bytes).catch(() => undefined);
        isInWrite = false;
        if (result) bytes = bytes.subarray(result.bytesWritten);
        else await sleep(RETRY_MS, undefined, { ref: false });
      }
    }
    draining = undefined;
  }

  return {
    write(line) {
      if (buffered.length >= MOST_BUFFERED) lost++;
      else buffered += line;
      draining ??= drain();
    },
    async flush() {
      await waitWhile(() => draining !== undefined);
      // The write under way may be only a retry, which ends at once.
      await waitWhile(() => isInWrite);
      return !isInWrite;
    },
    flushSync() {
      try {
        writeSync(fd, buffered);
      } catch {
        // There is nowhere left to report it.
      }
    },
  };
}
