import { isImplemented } from "../../../../domain/inbox/register.ts";
import { contractSite } from "../../../microsoft/contracts/site.ts";
import { sharePointSite } from "../../../microsoft/service.ts";
import type { Identity } from "../../../microsoft/session.ts";
import { Problem } from "../../../problem.ts";
import { runCommand } from "../../../server/gate/command.ts";
import type { Runtime } from "../../../server/runtime.ts";
import { type Finding, failureIn, finding, runCheck, skipped } from "../finding.ts";
import { dateRoundTrip } from "./dates.ts";
import { mailChecks } from "./mail.ts";
import { type Scratch, withCleanup } from "./trial.ts";
import { workspaceChecks } from "./workspace.ts";

interface CheckOptions {
  readonly scratch: Scratch;
  /** Who writes on the contracts site. */
  readonly actor: Identity | undefined;
  readonly show: (doing: string) => void;
}

const NESTED_GROUPS =
  "If someone is a manager, HR or a site admin only through an Entra group, have them call list_contracts. If they see too little, give that group's id in contracts.groups.";

/** Tries the behaviour that Microsoft does not document, which the sandbox has to assume. */
export function writeChecks(runtime: Runtime, { scratch, actor, show }: CheckOptions): Promise<Finding[]> {
  const { config, network } = runtime;
  const { contracts, inbox } = config;
  const group = inbox?.groups.filter(isImplemented).find(({ id }) => id === scratch.groupId);
  if (scratch.groupId !== undefined && group === undefined) {
    throw new Problem("--group must be the id of an implemented group in inbox.groups.");
  }

  const command = {
    name: "doctor",
    writes: true,
    asMailboxOperator: true,
    failureIn,
    arguments: { scratch: scratch.name, group: group?.id },
  };
  return runCommand(runtime, command, (session) =>
    withCleanup(async (onCleanup) => {
      const trial = { runtime, session, scratch, onCleanup };
      const found: Finding[] = [];
      if (contracts && actor) {
        show("Writing dates");
        const site = contractSite(
          sharePointSite(network, { ...session, ...actor }, contracts.siteUrl),
          contracts,
        );
        found.push(
          await runCheck("dates across a clock change", () => dateRoundTrip(site, scratch.name, onCleanup)),
          finding("roles through nested groups", { forPerson: [NESTED_GROUPS] }),
        );
      }
      if (inbox) {
        show("Answering the scratch mail");
        found.push(...(await mailChecks(trial, inbox)));
        show("Making a folder, and inviting the guest");
        found.push(
          ...(group
            ? await workspaceChecks(trial, inbox, group)
            : [skipped("folder, document and guest", "Give --group, to choose a working group's site.")]),
        );
      }
      show("Cleaning up");
      return found;
    }),
  );
}
