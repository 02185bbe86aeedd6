import { execFile } from "node:child_process";
import { MAIN, runWarm } from "./warm/pool.mjs";

export { MAIN };

type Options = { cwd?: string; env?: NodeJS.ProcessEnv };

/** Runs the built command to its end, in a process that has its libraries loaded already. */
export const gatehouse = (args: string[], options: Options & { main?: string } = {}) =>
  runWarm({ args, ...options }).ended;

/** The same in a new process, which costs a CPU-second more. For tests of the process itself. */
export function gatehouseProcess(args: string[], options: Options = {}) {
  return new Promise<{ status: number; stdout: string; stderr: string }>((resolve) => {
    execFile(process.execPath, [MAIN, ...args], { maxBuffer: 2 ** 28, ...options }, (error, stdout, stderr) =>
      resolve({ status: error ? Number(error.code) : 0, stdout, stderr }),
    );
  });
}
