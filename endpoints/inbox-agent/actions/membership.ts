import { type Progress, type Step, withProgress, withSteps } from "../../../domain/inbox/case.ts";
import { peopleAddedReply } from "../../../domain/inbox/replies/mails.ts";
import { failed, type ToolError, waiting } from "../../../domain/tool-error.ts";
import { allFinished } from "../all-finished.ts";
import type { Decision, Ending } from "./decision.ts";
import type { Addition, Wanted } from "./membership-plan.ts";
import { inTheirFolders, onTheirTeams, welcome, withAccounts, withFolders } from "./membership-writes.ts";
import type { Targets } from "./targets.ts";
import { recordSteps, reply, type Work } from "./work.ts";

interface MembershipReport {
  readonly participants: readonly {
    readonly address: string;
    readonly groupId: string;
    readonly result: string;
    readonly folder: string | undefined;
  }[];
}

export interface MembershipPlan extends Pick<Targets, "impliedGroupId"> {
  readonly wanted: readonly Wanted[];
  readonly additions: readonly Addition[];
  /** Digests, for the count across calls. */
  readonly people: readonly string[];
}

export function membership(plan: MembershipPlan, undecidedBefore: readonly string[] = []): Decision {
  const { wanted, additions, people, impliedGroupId } = plan;
  const undecided = additions
    .filter(({ entitlement }) => entitlement === "undecided")
    .map(({ domain }) => domain);
  // A step stays undecided until the folder's link has gone out, whatever has been decided since.
  const intended = stepsOf(additions, ({ result, prior, entitlement }) => ({
    result,
    isReported: prior?.isReported === true,
    folder: prior?.folder === "undecided" ? prior.folder : entitlement,
  }));
  return {
    steps: wanted.map(({ key }) => key),
    personalData: { impliedGroupId, undecidedDomains: [...new Set([...undecidedBefore, ...undecided])] },
    intent: (caseRecord) => withSteps(withProgress(caseRecord, { people }), intended),
    preview: () =>
      reportOf(
        wanted,
        stepsOf(additions, ({ result, entitlement }) => finished(result, entitlement)),
      ),
    run: (work) => run(plan, work),
  };
}

async function run({ wanted, additions }: MembershipPlan, work: Work): Promise<Ending> {
  const { ports } = work;
  const joinings = await withFolders(await withAccounts(additions, ports), ports);
  const ready = await inTheirFolders(await onTheirTeams(joinings, ports), ports);

  work.gate = "postcondition_readback";
  await allFinished(ready.map((joining) => welcome(joining, ports)));
  if (ready.length < joinings.length) return { toolError: microsoftLag(joinings.length - ready.length) };

  const outcomes = additions.map((addition) => {
    const isRefused = !addition.prior?.isReported && !joinings.some(({ key }) => key === addition.key);
    return { ...addition, outcome: isRefused ? ("not_invitable" as const) : addition.result };
  });
  const news = outcomes.filter(({ prior }) => !prior?.isReported);
  if (news.length > 0) {
    const people = news.map(({ person, group, outcome, entitlement }) => ({
      ...person,
      groupName: group.name,
      membership: outcome,
      folder: entitlement,
    }));
    await reply(work, news.map(({ key }) => key).toSorted(), peopleAddedReply(ports.settings, people));
  }
  const steps = stepsOf(outcomes, ({ outcome, entitlement }) => finished(outcome, entitlement));
  await recordSteps(work, steps);
  work.gate = "reply_and_checkpoint";

  return { report: reportOf(wanted, steps), toolError: shortfall(Object.values(steps)) };
}

function finished(result: Step["result"], folder: Step["folder"]): Step {
  return { result, isReported: true, folder: result === "not_invitable" ? undefined : folder };
}

function stepsOf<Each extends Wanted>(each: readonly Each[], stepOf: (one: Each) => Step): Progress["steps"] {
  return Object.fromEntries(each.map((one) => [one.key, stepOf(one)]));
}

function reportOf(wanted: readonly Wanted[], steps: Progress["steps"]): MembershipReport {
  return {
    participants: wanted.flatMap(({ key, person, group, prior }) => {
      const step = steps[key] ?? prior;
      return step
        ? { address: person.address, groupId: group.id, result: step.result, folder: step.folder }
        : [];
    }),
  };
}

function microsoftLag(count: number): ToolError {
  return waiting(
    "microsoft_lag",
    `Microsoft does not show ${count} of the additions yet, so the requester has had no reply. A later run finishes this; repeating the call is safe.`,
  );
}

function shortfall(steps: readonly Step[]): ToolError | undefined {
  if (steps.some(({ result }) => result === "not_invitable")) {
    const message =
      "Microsoft refused an address as a guest's. Any others were added, the requester was told, and a person will look.";
    return failed("not_invitable", message, { manualReview: true });
  }
  const message =
    "Everyone is on the Team and has been told. Folder access follows once an operator confirms the company's domain.";
  return steps.some(({ folder }) => folder === "undecided")
    ? waiting("domain_undecided", message)
    : undefined;
}
