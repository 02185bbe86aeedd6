import { type Logger, type LoggerOptions, pino } from "pino";
import { ToolError } from "../../domain/tool-error.ts";
import { UpstreamFailure } from "../microsoft/upstream-failure.ts";
import { type LogOutput, logOutput } from "./log-output.ts";

export type Log = Logger;

/** Writes to standard output. */
export function openLog(level: string): Log & { readonly output: LogOutput } {
  // Node makes a pipe non-blocking when `process.stdout` is first used, so a stalled reader holds up no thread.
  const output = logOutput(process.stdout.fd, (lines) => log.error({ lines }, "log lines were lost"));
  const options: LoggerOptions = {
    level,
    timestamp: pino.stdTimeFunctions.isoTime,
    formatters: { level: (label) => ({ level: label }) },
  };
  const log = pino(options, output);
  return Object.assign(log, { output });
}

/** What the log may say of an error. Messages are left out, since they can quote mail or a list's rows. */
export function loggable(error: unknown): object | undefined {
  if (error instanceof UpstreamFailure) return error.upstream;
  if (error instanceof ToolError) return loggable(error.cause);
  if (!(error instanceof Error)) return undefined;
  const frames = error.stack?.slice(error.stack.indexOf(error.message) + error.message.length).split("\n");
  return {
    type: error.name,
    code: "code" in error ? error.code : undefined,
    frames: frames?.filter((line) => line.startsWith("    at ")).map((line) => line.trim()),
  };
}
