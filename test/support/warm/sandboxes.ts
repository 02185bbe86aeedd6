import { type ChildProcess, fork } from "node:child_process";
import { V8_FLAGS } from "./flags.mjs";

let tenants: ChildProcess | undefined;
let lastId = 0;
const waiting = new Map<number, (answer: { result?: unknown; error?: string }) => void>();

function startTenants() {
  const child = fork(new URL("tenants.mjs", import.meta.url), {
    execArgv: V8_FLAGS,
    stdio: ["ignore", "ignore", "inherit", "ipc"],
  });
  child.unref();
  child.on("message", (answer: any) => waiting.get(answer.id)!(answer));
  return child.on("disconnect", () => {
    tenants = undefined;
    for (const settle of waiting.values()) settle({ error: "The process that holds the sandboxes ended" });
  });
}

function ask(action: string, input: object): Promise<any> {
  const child = (tenants ??= startTenants());
  const id = ++lastId;
  child.channel?.ref();
  child.send({ id, action, input });
  return new Promise((resolve, reject) =>
    waiting.set(id, ({ result, error }) => {
      waiting.delete(id);
      if (waiting.size === 0) child.channel?.unref();
      if (error === undefined) resolve(result);
      else reject(new Error(error));
    }),
  );
}

/** Starts what `gatehouse sandbox --port 0 --data --tenant --json` starts, and returns what it prints. */
export const launch = (
  data: string,
  tenant: string,
): Promise<{ url: string; control: string; config: string; serverPid: number }> =>
  ask("start", { data, tenant, env: process.env });

export const close = (data: string): Promise<void> => ask("stop", { data });
