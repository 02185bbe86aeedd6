import { stringify } from "yaml";
import { z } from "zod";
import { oneLine } from "../../domain/inbox/firewall/characters.ts";
import {
  isReplyLast,
  LONGEST_PROMPT,
  MOST_STEPS,
  STEP_ACTIONS,
  type Workflow,
} from "../../domain/workflows/definition.ts";
import { address, text } from "../../endpoints/settings.ts";

/** Outlook copies a person as `Name <address>`. */
const pastedAddress = text.transform((typed) => /^[^<>]*<([^<>]+)>$/.exec(typed)?.[1] ?? typed).pipe(address);

const domain = text
  .toLowerCase()
  .transform((typed) => typed.replace(/^@/, ""))
  .pipe(z.string().regex(z.regexes.domain, "must be one whole domain, such as fabrikam.example"));

/** YAML reads a bare order number as a number, and would drop its leading zeros. */
const subjectText = z
  .string("must be text: put it in quotes")
  .max(255)
  .refine((typed) => oneLine(typed, 255) !== "", "must not be blank");

const step = z.strictObject({
  action: z.enum(STEP_ACTIONS),
  agent: text.toLowerCase().max(32),
  prompt: text.max(LONGEST_PROMPT, `must have at most ${LONGEST_PROMPT} characters`),
});

/** A workflow as it is exported, edited and applied. */
export const workflowDocument = z.strictObject({
  name: text
    .toLowerCase()
    .regex(
      /^[a-z\d][a-z\d_-]{0,63}$/,
      "must be up to 64 letters, digits and hyphens, such as support-replies",
    ),
  /** The version that this edit started from. A new workflow has none. */
  version: z.int().min(1).optional(),
  /** Left out, a new workflow is off and an existing one stays as it is. */
  enabled: z.boolean().optional(),
  mailbox: pastedAddress,
  filters: z
    .strictObject({
      recipient: pastedAddress.optional(),
      sender: pastedAddress.optional(),
      senderDomain: domain.optional(),
      subjectIncludes: subjectText.optional(),
    })
    .default({}),
  steps: z
    .array(step)
    .min(1, "must have at least one step")
    .max(MOST_STEPS, `must have at most ${MOST_STEPS} steps`)
    .refine(isReplyLast, "may have review_and_reply only once, and only last"),
});

export type WorkflowDocument = z.output<typeof workflowDocument>;

export function documentOf({ name, version, enabled, mailbox, filters, steps }: Workflow): WorkflowDocument {
  return { name, version, enabled, mailbox, filters, steps: [...steps] };
}

export function yamlOf(workflow: Workflow): string {
  return stringify(documentOf(workflow), { lineWidth: 0 });
}
