import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import pLimit from "p-limit";
import type { Content } from "../../../domain/inbox/attachments/content.ts";

const LONGEST_INSPECTION_MS = 10_000;
const LARGEST_HEAP_MIB = 192;
const IDLE_MS = 30_000;

const inTurn = pLimit(1);
let inspector: ChildProcess | undefined;
let retirement: NodeJS.Timeout | undefined;

/**
 * What a file's bytes are. A crafted file can make a parser loop or fill memory, so the parsers run in a process of
 * their own, which holds no secrets and whose death only makes that file `unreadable`. A thread would not do: one
 * that outgrows its heap can take the server with it.
 */
export function inspect(bytes: Uint8Array, signal?: AbortSignal): Promise<Content> {
  return inTurn(async () => {
    signal?.throwIfAborted();
    clearTimeout(retirement);
    if (!inspector?.connected || inspector.killed) inspector = await start();
    const child = inspector;
    const content = await ask(child, bytes);
    retirement = setTimeout(() => child.kill(), IDLE_MS).unref();
    return content;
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

function ask(child: ChildProcess, bytes: Uint8Array): Promise<Content> {
  return new Promise((resolve) => {
    const finish = (content: Content): void => {
      clearTimeout(deadline);
      child.off("message", finish).off("exit", giveUp);
      resolve(content);
    };
    const giveUp = (): void => {
      child.kill("SIGKILL");
      finish("unreadable");
    };
    const deadline = setTimeout(giveUp, LONGEST_INSPECTION_MS);
    child.on("message", finish).on("exit", giveUp);
    child.send(bytes, (error) => error && giveUp());
  });
}
