import { readFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { nextRunAfter } from "../../domain/runs/schedule.ts";
import { text } from "../../endpoints/settings.ts";
import { messageOf } from "../problem.ts";
import { PACKAGE_FOLDER } from "../version.ts";
import { parseYaml } from "./yaml.ts";

export const SKILL_FOLDER = join(PACKAGE_FOLDER, "skills", "working-group-inbox");

const EFFORTS = ["none", "minimal", "low", "medium", "high", "xhigh"] as const;

export const cronSchedule = z
  .strictObject({ cron: text, timeZone: text })
  .superRefine((schedule, context) => {
    try {
      if (nextRunAfter(schedule, new Date()) === undefined) context.addIssue("names no time in the future");
    } catch (error) {
      context.addIssue(`must be a cron pattern and an IANA time zone (${messageOf(error)})`);
    }
  });

const manifest = z.strictObject({
  model: text.regex(/^\S+$/, "must be one model's name, with no spaces"),
  reasoning: z.enum(EFFORTS, `must be one of ${EFFORTS.join(", ")}`),
  roles: z.array(text.toLowerCase()).min(1),
  gates: z.array(text),
  schedule: cronSchedule,
});

/** The manifest that fixes the inbox agent's model, and what preflight expects of its skill. */
export type Harness = z.output<typeof manifest>;

/** A deployment's own manifest must name the model. What it leaves out comes from the shipped one. */
export function readHarness(ownFile: string | undefined): Harness {
  const shipped = read(join(SKILL_FOLDER, "harness.yaml"), manifest);
  if (ownFile === undefined) return shipped;
  return { ...shipped, ...read(ownFile, manifest.partial().extend({ model: manifest.shape.model })) };
}

function read<Value>(file: string, schema: z.ZodType<Value>): Value {
  return parseYaml({ text: readFileSync(file, "utf8"), file, what: "harness manifest" }, schema);
}
