import type { ChildProcess } from "node:child_process";
import { once } from "node:events";

/** Node's arguments for a process whose clock `setClock` can step. */
export const WITH_CLOCK = ["--import", new URL("clock.mjs", import.meta.url).href];

/** Returns once the process's wall clock is this far from the true time. */
export async function setClock(child: ChildProcess, clockOffsetMs: number) {
  const answered = once(child, "message");
  child.send({ clockOffsetMs });
  await answered;
}
