import { fork } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { V8_FLAGS } from "./flags.mjs";

export const MAIN = fileURLToPath(new URL("../../../dist/src/cli/main.js", import.meta.url));

/** Enough for a shared sandbox, a test's own and a replica. More would only hold memory. */
const MOST_IDLE = 3;

const idle = new Set();

function take() {
  const [warm] = idle;
  if (idle.delete(warm)) return warm;
  const child = fork(new URL("process.mjs", import.meta.url), {
    execArgv: V8_FLAGS,
    stdio: ["ignore", "ignore", "inherit", "ipc"],
  });
  return child.on("exit", () => idle.delete(child));
}

/**
 * Starts a command in a process that has run one before, if there is one to spare.
 * @param {{ main?: string, args: string[], cwd?: string, env?: NodeJS.ProcessEnv, log?: string }} command
 */
export function runWarm({ main = MAIN, args, cwd = process.cwd(), env = process.env, log }) {
  const child = take();
  child.ref();
  child.channel.ref();
  child.send({ main, args, cwd, env, log });
  /** @type {Promise<{ status: number, stdout: string, stderr: string }>} */
  const ended = new Promise((resolve) => {
    let result;
    const onClose = (code) => resolve(result ?? { status: code ?? NaN, stdout: "", stderr: "" });
    child.on("close", onClose).on("message", function onMessage(message) {
      // `serve` reports its URL as a string.
      if (typeof message === "string") return;
      const { isReusable, ...rest } = message;
      result = rest;
      if (!isReusable) return;
      child.off("close", onClose).off("message", onMessage).unref();
      child.channel.unref();
      if (idle.size < MOST_IDLE) idle.add(child);
      else child.disconnect();
      resolve(result);
    });
  });
  return { child, ended };
}

/**
 * `gatehouse serve`, once it is listening. Stopping it with SIGTERM takes the same path through the server as the
 * signal does, and keeps the process. Any other signal, and any sent to `pid`, is real.
 * @param {{ main?: string, config: string, cwd?: string, env?: NodeJS.ProcessEnv, log?: string }} options
 */
export async function serveWarm({ config, ...options }) {
  const { child, ended } = runWarm({ args: ["serve", "--config", config], ...options });
  const [url] = await Promise.race([once(child, "message"), ended.then(() => [])]);
  if (typeof url !== "string") {
    const reason = options.log ? readFileSync(options.log, "utf8") : (await ended).stderr;
    throw new Error(`The server did not start. ${reason}`);
  }
  let hasEnded = false;
  void ended.then(() => (hasEnded = true));
  return {
    url,
    pid: child.pid,
    async stop(signal) {
      if (hasEnded) return;
      // The send fails only if the process is already on its way out.
      if (signal === "SIGTERM") child.send("stop", () => {});
      else child.kill(signal);
      await ended;
    },
  };
}
