import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { z } from "zod";
import { text } from "../../endpoints/settings.ts";
import { messageOf } from "../problem.ts";

/** Where relative paths and environment variables in a configuration are looked up. */
export interface ConfigContext {
  readonly directory: string;
  readonly env: Readonly<Record<string, string | undefined>>;
}

export function path({ directory }: ConfigContext): z.ZodType<string, string> {
  return text.transform((relative) => resolve(directory, relative));
}

/** `{ file: PATH }` or `{ env: NAME }`, read at start. A secret is never written in the configuration. */
export function secret(lookup: ConfigContext): z.ZodType<string> {
  const expected = 'must give either "file" or "env"';
  return z
    .strictObject(
      { file: path(lookup).optional(), env: text.optional() },
      {
        error: (issue) => (issue.code === "invalid_type" && issue.input !== undefined ? expected : undefined),
      },
    )
    .transform(({ file, env }, context) => {
      try {
        if ((file === undefined) === (env === undefined)) throw new Error(expected);
        const content = (file === undefined ? lookup.env[env ?? ""] : readFileSync(file, "utf8"))?.trim();
        if (!content) throw new Error(`${file ?? `the environment variable ${env}`} is empty or not set`);
        return content;
      } catch (error) {
        context.addIssue(messageOf(error));
        return z.NEVER;
      }
    });
}

/** The path of a PEM file, checked at start rather than on the first call that needs it. */
export function pemFile(
  lookup: ConfigContext,
  expected: string,
  parse: (pem: string) => unknown,
): z.ZodType<string, string> {
  return path(lookup).superRefine((file, context) => {
    try {
      parse(readFileSync(file, "utf8"));
    } catch (error) {
      context.addIssue(`must be a PEM file with ${expected} (${messageOf(error)})`);
    }
  });
}
