import { type Logger, pino } from "pino";
import { ToolError } from "../../domain/tool-error.ts";
import { UpstreamFailure } from "../microsoft/upstream-failure.ts";

export type Log = Logger;

export function openLog(level: string): Log {
  return pino({
    level,
    timestamp: pino.stdTimeFunctions.isoTime,
    formatters: { level: (label) => ({ level: label }) },
  });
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
