// Runs the built entry point again and again, one command at a time, so that its libraries load once. Each command
// gets its own arguments, folder, environment and output. As in a new process, it ends when nothing is left to do.
import { Console } from "node:console";
import { appendFileSync, closeSync, openSync } from "node:fs";
import { devNull } from "node:os";
import { Writable } from "node:stream";
import { pathToFileURL } from "node:url";

const STOP_EVENTS = ["SIGTERM", "SIGINT", "disconnect"];
/** What Node exits with when a top-level await never settles. */
const UNSETTLED = 13;
const GRACE_MS = 250;

const exit = process.exit.bind(process);
let runs = 0;
/** A server that is sent a real signal must really exit. */
let outlivesExit;

process.on("message", (message) => (message === "stop" ? stop() : void run(message)));

function stop() {
  outlivesExit = true;
  process.emit("SIGTERM");
}

async function run({ main, args, cwd, env, log }) {
  const output = { stdout: "", stderr: "" };
  let status;
  let isSettled = false;
  let deadline;
  const fd = openSync(log ?? devNull, "a");

  for (const name of ["stdout", "stderr"]) {
    const stream = new Writable({
      write(chunk, _encoding, done) {
        if (status === undefined && log) appendFileSync(log, chunk);
        else if (status === undefined) output[name] += chunk;
        done();
      },
    });
    // The server's log goes straight to the file descriptor.
    stream.fd = fd;
    Object.defineProperty(process, name, { value: stream, configurable: true });
  }
  globalThis.console = new Console(process.stdout, process.stderr);
  for (const name of Object.keys(process.env)) delete process.env[name];
  Object.assign(process.env, env);
  process.chdir(cwd);
  process.argv = [process.execPath, main, ...args];
  outlivesExit = args[0] !== "serve";

  const exiting = new Error("process.exit");
  process.exit = (code = process.exitCode ?? 0) => {
    status ??= code;
    const leave = () => process.send({ status, ...output }, () => exit(status));
    // Work that a real exit would have cut short must not reach the next command.
    if (outlivesExit) deadline ??= setTimeout(leave, GRACE_MS).unref();
    else leave();
    throw exiting;
  };

  process.once("beforeExit", () => {
    status ??= isSettled ? (process.exitCode ?? 0) : UNSETTLED;
    clearTimeout(deadline);
    closeSync(fd);
    if (!process.connected) return;
    for (const event of STOP_EVENTS) process.removeAllListeners(event);
    process.exitCode = undefined;
    process.chdir("/");
    process.channel.ref();
    process.send({ status, ...output, isReusable: true });
  });
  process.channel.unref();

  // A new query makes Node run the entry point again. What it imports stays loaded.
  runs += 1;
  try {
    await import(`${pathToFileURL(main).href}?run=${runs}`);
  } catch (error) {
    if (error !== exiting) console.error(error);
    status ??= 1;
  }
  isSettled = true;
}
