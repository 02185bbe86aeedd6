import { isImplemented } from "../../../../domain/inbox/register.ts";
import { contractSite } from "../../../microsoft/contracts/site.ts";
import { exchangeFor } from "../../../microsoft/mail/exchange.ts";
import type { Session } from "../../../microsoft/session.ts";
import { sharePointSite } from "../../../microsoft/sharepoint.ts";
import { Problem } from "../../../problem.ts";
import { runCommand } from "../../../server/gate/command.ts";
import type { Runtime } from "../../../server/runtime.ts";
import { examine, type Finding, finding, skipped } from "../finding.ts";
import { dateRoundTrip } from "./dates.ts";
import { mailChecks } from "./mail.ts";
import { type Scratch, tidily } from "./trial.ts";
import { workspaceChecks } from "./workspace.ts";

interface Terms {
  readonly scratch: Scratch;
  /** Who writes on the contracts site. */
  readonly actor: Pick<Session, "identity" | "tokens"> | undefined;
  readonly show: (doing: string) => void;
}

const NESTED_GROUPS =
  "If someone is a manager, HR or a site admin only through an Entra group, have them call list_contracts. If they see too little, give that group's id in contracts.groups.";

/** Tries what Microsoft's documentation leaves open, and so what the sandbox could only guess. */
export function firstChecks(runtime: Runtime, { scratch, actor, show }: Terms): Promise<Finding[]> {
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
    arguments: { scratch: scratch.name, group: group?.id },
  };
  return runCommand(runtime, command, (session) =>
    tidily(async (afterwards) => {
      const found: Finding[] = [];
      if (contracts && actor) {
        show("Writing dates");
        const site = contractSite(
          sharePointSite(network, { ...session, ...actor }, contracts.siteUrl),
          contracts,
        );
        found.push(
          await examine("dates across a clock change", () => dateRoundTrip(site, scratch.name, afterwards)),
          finding("roles through nested groups", { forPerson: [NESTED_GROUPS] }),
        );
      }
      if (inbox) {
        show("Answering the scratch mail");
        const exchange = exchangeFor(network, config.microsoft.graphUrl, inbox.mailbox)(session);
        found.push(...(await mailChecks(exchange, inbox, scratch.name, afterwards)));
        show("Making a folder, and inviting the guest");
        found.push(
          ...(group
            ? await workspaceChecks(runtime, session, { inbox, group, scratch, afterwards })
            : [skipped("folder, document and guest", "Give --group, to say whose site may be used.")]),
        );
      }
      show("Cleaning up");
      return found;
    }),
  );
}
