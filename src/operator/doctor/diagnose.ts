import type { PermissionKind } from "../../../endpoints/microsoft-permissions.ts";
import { loadConfig } from "../../config/load.ts";
import type { Uses } from "../../microsoft/grants.ts";
import type { Session } from "../../microsoft/session.ts";
import { sharePointSite } from "../../microsoft/sharepoint.ts";
import { openLog } from "../../monitoring/log.ts";
import type { Caller } from "../../server/auth/caller.ts";
import { runCommand } from "../../server/gate/command.ts";
import { openRuntime, type Runtime } from "../../server/runtime.ts";
import { proveWritable } from "../../store/store.ts";
import { preflight } from "../preflight.ts";
import { consent, heldIn, usesOf } from "./consent.ts";
import { contractChecks } from "./contracts.ts";
import { examine, type Finding, finding, hasFailed, remedyFor, skipped } from "./finding.ts";
import { runner, settings } from "./host.ts";
import { credential, signIn } from "./identity.ts";
import type { Scratch } from "./write-checks/trial.ts";

export interface Visit {
  /** Without it, nothing is written to Microsoft 365. */
  readonly scratch?: Scratch | undefined;
  readonly show?: (doing: string) => void;
}

const LATER = "Put the failure above right first.";

/** Goes from this host outwards, and stops where one fault would only be reported again in other words. */
export async function diagnose(configFile: string, visit: Visit = {}): Promise<Finding[]> {
  const found: Finding[] = [];
  let stage = "configuration";
  try {
    const config = loadConfig(configFile);
    found.push(finding(stage, settings(config)));
    if (config.inbox) found.push(await examine("runner", () => runner(config)));

    stage = "store";
    const runtime = await openRuntime(config, openLog("silent"));
    try {
      await proveWritable(runtime.store);
      found.push(finding(stage, {}));
      stage = "tenant";
      found.push(...(await tenantChecks(runtime, visit)));
    } finally {
      await runtime.close();
    }
  } catch (error) {
    found.push(finding(stage, { problems: [remedyFor(error)] }));
  }
  return found;
}

async function tenantChecks(runtime: Runtime, { scratch, show = () => {} }: Visit): Promise<Finding[]> {
  const { config, credentials } = runtime;
  show("Asking Entra");
  const found = [await examine("credential", () => credential(runtime))];
  if (found.some(hasFailed)) return [...found, skipped("tenant", LATER)];

  const { found: signedIn, person } = await signIn(runtime);
  const uses = usesOf(config, person);
  const tokens = {
    application: config.entra.certificateFile === undefined ? undefined : credentials.service,
    delegated: person && credentials.of(person),
  };
  found.push(signedIn);
  for (const kind of ["application", "delegated"] as const) {
    const source = tokens[kind];
    if (source) found.push(await examine(`${kind} permissions`, () => consent(config, uses, kind, source)));
  }
  if (found.some(hasFailed)) return [...found, skipped("sites, Teams and mailboxes", LATER)];

  show("Reading sites, Teams and mailboxes");
  const actor = await contractsActor(runtime, person);
  found.push(...(await Promise.all([contracts(runtime, actor), inbox(runtime, uses)])).flat());
  if (scratch === undefined) return found;
  if (found.some(hasFailed)) return [...found, skipped("writes", LATER)];
  const { firstChecks } = await import("./write-checks/write-checks.ts");
  return [...found, ...(await firstChecks(runtime, { scratch, actor, show }))];
}

export type Actor = Pick<Session, "identity" | "tokens">;

/** The app, as in setup. Where its own permission has been withdrawn since, whoever is signed in. */
async function contractsActor(
  { config, credentials }: Runtime,
  person: Caller | undefined,
): Promise<Actor | undefined> {
  const { service } = credentials;
  if (config.contracts && config.entra.certificateFile !== undefined) {
    const held = await heldIn(service, "application", new URL(config.contracts.siteUrl).origin);
    if (held?.length !== 0) return { identity: "service", tokens: service };
  }
  return person && { identity: "user", tokens: credentials.of(person) };
}

async function contracts(runtime: Runtime, actor: Actor | undefined): Promise<Finding[]> {
  const config = runtime.config.contracts;
  if (config === undefined) return [];
  if (actor === undefined) {
    const nobody = `Nobody can read it. Run "gatehouse login", or give the app SharePoint's application permission Sites.Selected.`;
    return [finding("contracts site", { problems: [nobody] })];
  }
  return runCommand(runtime, { name: "doctor", writes: false }, (own) => {
    const session = { ...own, ...actor };
    return contractChecks(session, sharePointSite(runtime.network, session, config.siteUrl), config);
  });
}

/** Once under each identity that works there. */
async function inbox(runtime: Runtime, { endpoints, kindsOn }: Uses): Promise<Finding[]> {
  const kinds = new Set(endpoints.filter(({ ports }) => ports === "inbox").flatMap(kindsOn));
  const asService = {
    ...runtime.unattended,
    identity: "service",
    tokens: runtime.credentials.service,
  } as const;
  const under = (kind: PermissionKind): Runtime =>
    kind === "application" ? { ...runtime, unattended: asService } : runtime;

  const found: Finding[] = [];
  for (const [index, kind] of [...kinds].entries()) {
    for (const { name, problems } of await preflight(under(kind))) {
      if (index === 0) {
        // Activation comes last in going live, after this has passed.
        found.push(finding(name, name === "activation" ? { warnings: problems } : { problems }));
      } else if (/^(mailbox|workspace)/.test(name)) found.push(finding(`${name}, as the app`, { problems }));
    }
  }
  return found;
}
