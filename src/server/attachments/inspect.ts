import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import pLimit from "p-limit";
import type { Content } from "../../../domain/inbox/attachments/content.ts";
import type { Results } from "./inspector.ts";
import type { Unwrapped } from "./smime.ts";

type Result<Task extends keyof Results> = Results[Task] | "unreadable";

const LONGEST_INSPECTION_MS = 10_000;
const LARGEST_HEAP_MIB = 192;
const IDLE_MS = 30_000;

const oneAtATime = pLimit(1);
let inspector: ChildProcess | undefined;
let idleTimer: NodeJS.Timeout | undefined;

/** What a file's bytes are. */
export function inspect(bytes: Uint8Array, signal?: AbortSignal): Promise<Content> {
  return run("contentOf", bytes, signal);
}

export function unwrapSmime(bytes: Uint8Array, signal?: AbortSignal): Promise<Unwrapped> {
  return run("unwrap", bytes, signal);
}

/**
 * A crafted file can make a parser loop or fill memory, so the parsers run in a process of their own, which holds no
 * secrets. If it dies, that one file is `unreadable`. A thread would not do: one that outgrows its heap can take the
 * server with it.
 */
function run<Task extends keyof Results>(
  task: Task,
  bytes: Uint8Array,
  signal?: AbortSignal,
): Promise<Result<Task>> {
  return oneAtATime(async () => {
    signal?.throwIfAborted();
    clearTimeout(idleTimer);
    if (!inspector?.connected || inspector.killed) inspector = await start();
    const child = inspector;
    const result = await ask(child, task, bytes);
    idleTimer = setTimeout(() => child.kill(), IDLE_MS).unref();
    return result;
  });
}

/** Failing to start is the server's fault and not the file's, so it is an error and not a verdict. */
async function start(): Promise<ChildProcess> {
  const child = fork(new URL("./inspector.js", import.meta.url), {
    execArgv: [`--max-old-space-size=${LARGEST_HEAP_MIB}`],
    env: {},
    serialization: "advanced",
    stdio: ["ignore", "ignore", "ignore", "ipc"],
  });
  const isReady = await Promise.race([
    once(child, "message").then(() => true),
    once(child, "exit").then(() => false),
  ]);
  if (!isReady) throw new Error("The process that inspects attachments did not start.");
  child.unref();
  child.channel?.unref();
  return child;
}

function ask<Task extends keyof Results>(
  child: ChildProcess,
  task: Task,
  bytes: Uint8Array,
): Promise<Result<Task>> {
  return new Promise((resolve) => {
    const finish = (result: Result<Task>): void => {
      clearTimeout(deadline);
      child.off("message", finish).off("exit", giveUp);
      resolve(result);
    };
    const giveUp = (): void => {
      child.kill("SIGKILL");
      finish("unreadable");
    };
    const deadline = setTimeout(giveUp, LONGEST_INSPECTION_MS);
    child.on("message", finish).on("exit", giveUp);
    child.send({ task, bytes }, (error) => error && giveUp());
  });
}
