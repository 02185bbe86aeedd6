import { z } from "zod";
import { type Action, type Call, isFinished, type OpenCase } from "../../../domain/inbox/case.ts";
import { gatesBefore, NeedsPerson, NeedsRequester } from "../../../domain/inbox/gates.ts";
import type { MicrosoftAccess } from "../../microsoft-permissions.ts";
import { type PlannedWrite, type Tool, writeTool } from "../../tool.ts";
import type { InboxPorts } from "../ports.ts";
import { carryOut } from "./carry-out.ts";
import type { Decision } from "./decision.ts";
import { questionFor, toReview } from "./detours.ts";
import { admit, openCase, type Request } from "./request.ts";

interface ActionDeclaration<Input extends z.ZodRawShape> {
  readonly name: Action;
  readonly title: string;
  readonly microsoft: MicrosoftAccess;
  readonly description: string;
  readonly confirmation: string;
  readonly input: Input;
  readonly output: z.ZodRawShape;
  /** None by default: an argument is a message id or comes from mail. */
  readonly audited?: readonly NoInfer<keyof Input & string>[];
  readonly plan: (input: z.output<z.ZodObject<Input>>, ports: InboxPorts) => Promise<PlannedWrite>;
}

/** A write tool that acts on one message, and answers with the gates it passed. */
export function actionTool<Input extends z.ZodRawShape>(
  declared: ActionDeclaration<Input>,
): Tool<InboxPorts> {
  return writeTool({
    audited: [],
    ...declared,
    output: { ...declared.output, gatesPassed: z.array(z.string()), stoppedAt: z.string() } as z.ZodRawShape,
    destructive: false,
    // Whose lease is needed shows only once the message has been read.
    leases: () => [],
    approval: (planned) => planned.approval,
    preview: (planned) => ({ ...planned.preview() }),
    apply: async (planned) => ({ ...(await planned.apply()) }),
  });
}

/**
 * Takes one call through the gates that only read. `decide` holds the gates particular to the action. One that
 * needs a person or the requester turns the plan into that: a mark on the message, or a question.
 */
export async function planAction(
  tool: Action,
  input: { readonly messageId: string },
  ports: InboxPorts,
  decide: (request: Request) => Promise<Decision>,
): Promise<PlannedWrite> {
  const { messageId, dryRun, ...given } = { dryRun: false, ...input };
  const call: Call = { tool, arguments: given };
  const opened = await openCase(messageId, ports);

  async function planned(request: Request): Promise<PlannedWrite> {
    const decision = await decide(request).catch((stop: unknown) => {
      if (stop instanceof NeedsRequester) return questionFor(stop, request, tool, ports);
      throw stop;
    });
    return {
      approval: isNothingNew(decision, request.caseRecord) ? "never" : "by_mode",
      preview: () => ({
        gatesPassed: gatesBefore("bounded_execution"),
        // Whoever approves this must see who asked, and so who is written to.
        requester: request.message.from.address,
        ...decision.preview(),
      }),
      apply: () => carryOut(call, request, decision, ports),
    };
  }

  return admit(opened, ports)
    .then(planned)
    .catch((stop: unknown) => {
      if (stop instanceof NeedsPerson && !dryRun) return toReview(stop, opened, tool, ports);
      throw stop;
    });
}

/** What is done, or is part of an open plan, was allowed when it began. Finishing it needs no second approval. */
function isNothingNew({ steps }: Decision, { progress, personalData }: OpenCase): boolean {
  return steps.every(
    (key) => isFinished(progress.steps[key]) || personalData.plans.some((plan) => plan.steps.includes(key)),
  );
}
