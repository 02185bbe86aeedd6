import { isImplemented } from "../../../domain/inbox/register.ts";
import { GRANT_NEEDED, type Step } from "../../microsoft/provisioning/steps.ts";
import { isDenial } from "../../microsoft/upstream-failure.ts";
import { connect } from "../../microsoft/workspace/connection.ts";
import { prepareGroupSite } from "../../microsoft/workspace/group-site.ts";
import { Problem } from "../../problem.ts";
import type { Runtime } from "../../server/runtime.ts";
import type { Job } from "./report.ts";

export function groupJob(runtime: Runtime, id: string): Job {
  const { inbox } = runtime.config;
  const group = inbox?.groups.find((each) => each.id === id.trim().toLowerCase());
  if (inbox === undefined || group === undefined) {
    const known = inbox?.groups.map((each) => each.id).join(", ") || "none";
    throw new Problem(`There is no working group ${JSON.stringify(id)} in inbox.groups (it has ${known}).`);
  }
  if (!isImplemented(group)) {
    throw new Problem(
      `${group.name} is planned. Give it a teamId and a siteUrl, and set its status to "implemented".`,
    );
  }

  return async (session, dryRun) => {
    const { steps, problems } = await prepareGroupSite(connect(runtime, session, inbox.workspace), group, {
      dryRun,
    }).catch((error: unknown) => {
      throw isDenial(error) ? new Problem(`Access to ${group.siteUrl} was denied. ${GRANT_NEEDED}`) : error;
    });
    return {
      siteUrl: group.siteUrl,
      steps: [
        ...steps.map((action): Step => ({ action, state: dryRun ? "planned" : "done" })),
        ...problems.map((action): Step => ({ action, state: "blocked" })),
      ],
      notes: [],
    };
  };
}
