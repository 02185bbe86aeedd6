import { Worker } from "node:worker_threads";
import { contentOf } from "./content-of.ts";
import { unwrap } from "./smime.ts";

// The process that `inspect.ts` starts. It runs one task at a time on a file's bytes.

const TASKS = { contentOf, unwrap };
export type Results = { [Task in keyof typeof TASKS]: Awaited<ReturnType<(typeof TASKS)[Task]>> };

new Worker(new URL("./memory-monitor.js", import.meta.url)).unref();

process.on("message", ({ task, bytes }: { task: keyof Results; bytes: Uint8Array }) => {
  void TASKS[task](Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength))
    .catch(() => "unreadable")
    .then((result) => process.send?.(result));
});
process.send?.("ready");
