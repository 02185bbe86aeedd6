import type { AadUserConversationMember } from "@microsoft/microsoft-graph-types";
import { strToU8, zipSync } from "fflate";
import type { ImplementedGroup } from "../../../../domain/inbox/register.ts";
import { named } from "../../../../domain/inbox/workspace/facts.ts";
import { layoutOf } from "../../../../domain/inbox/workspace/layout.ts";
import type { InboxConfig } from "../../../../endpoints/inbox-agent/settings.ts";
import type {
  Account,
  Admission,
  CompanyFolder,
  WorkspacePorts,
} from "../../../../endpoints/inbox-agent/workspace-ports.ts";
import type { Written } from "../../../microsoft/requests.ts";
import type { Connection } from "../../../microsoft/workspace/connection.ts";
import { connect } from "../../../microsoft/workspace/connection.ts";
import { library } from "../../../microsoft/workspace/files.ts";
import { directory } from "../../../microsoft/workspace/guests.ts";
import { readGroups } from "../../../microsoft/workspace/site-reading.ts";
import { inboxPorts } from "../../../server/ports/inbox.ts";
import type { Observed } from "../finding.ts";
import { type Finding, finding, runCheck, skipped } from "../finding.ts";
import { type OnCleanup, poll, problem, type Trial } from "./trial.ts";

const SHARING =
  "Sign in as a guest who has a company folder, and try to share a file from it. SharePoint must refuse, or ask an owner.";

/** Makes a company folder for a domain that nobody can own, and works in it as the agent would. */
export async function workspaceChecks(
  { runtime, session, scratch, onCleanup }: Trial,
  inbox: InboxConfig,
  group: ImplementedGroup,
): Promise<Finding[]> {
  const connection = connect(runtime, session, inbox.workspace);
  const ports = inboxPorts(runtime, inbox)(session).workspace;
  const [site, drive] = [connection.site(group.siteUrl), library(connection)];
  const place = { group, domain: `${scratch.name}.example` };
  const { path, contributors } = layoutOf(group, inbox.workspace).company(place.domain);
  const siteGroup = async (): Promise<number | undefined> => named(await readGroups(site), contributors)?.id;

  if ((await drive.itemAt(drive.byPath(place))) || (await siteGroup()) !== undefined) {
    return [
      finding("folder", problem(`${path} or its site group is there already. Give another --scratch.`)),
    ];
  }
  onCleanup(`the site group "${contributors}"`, async () => {
    const id = await siteGroup();
    return id === undefined
      ? undefined
      : site.write({ method: "POST", path: `web/sitegroups/removebyid(${id})` });
  });
  onCleanup(`the folder ${path}`, async () => {
    const item = await drive.itemAt(drive.byPath(place));
    return item && connection.graph.write({ method: "DELETE", path: await drive.byId(place, item.id) });
  });

  let folder: CompanyFolder | undefined;
  const isolation = await runCheck("folder", async () => {
    folder = await ports.folders.ensure(group, place.domain);
    return {
      seen: ["A new folder read back with its three grants, and none for its maker."],
      forPerson: [SHARING],
    };
  });
  if (folder === undefined) return [isolation];

  const trial = { connection, ports, folder, onCleanup };
  const { guest } = scratch;
  return [
    isolation,
    await runCheck("document", () => documentRoundTrip(trial, `${scratch.name}.docx`)),
    await runCheck("SharePoint's refusals", () => refusal(trial, scratch.name)),
    guest === undefined
      ? skipped("guest", "Give --guest, an outside address of your own.")
      : await runCheck("guest", () => guestCheck(trial, guest)),
  ];
}

async function documentRoundTrip(
  { connection, ports, folder }: TrialWorkspace,
  name: string,
): Promise<Observed> {
  const bytes = emptyDocument();
  const stored = await ports.files.upload(folder, name, bytes);
  if (stored === "name_taken") return problem("SharePoint said that a name was taken in an empty folder.");
  if ((await ports.files.upload(folder, name, bytes)) !== "name_taken") {
    return problem("A second upload under the same name was not refused.");
  }
  const address = await library(connection).byId(folder, stored.id);
  const { size } = await connection.graph.get<{ size: number }>(`${address}?$select=size`);
  return {
    seen: [`A .docx of ${bytes.length} bytes is stored as ${size}. Gatehouse relies on neither size.`],
  };
}

/** A guest who is still replicating is refused in the same way, and that must not look like a denial. */
async function refusal({ connection, folder }: TrialWorkspace, name: string): Promise<Observed> {
  const body = { logonName: `i:0#.f|membership|nobody@${name}.example` };
  const written = await connection
    .site(folder.group.siteUrl)
    .write({ method: "POST", path: "web/ensureuser", body });
  if (written.outcome === "applied")
    return { warnings: ["SharePoint accepted a person who does not exist."] };
  const said = `An unknown person is refused with HTTP ${written.cause.status} ${written.cause.code}.`;
  return written.cause.status === 403
    ? problem(`${said} New guests would fail instead of waiting.`)
    : { seen: [said] };
}

function emptyDocument(): Uint8Array {
  const schemas = "http://schemas.openxmlformats.org";
  const main = "application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml";
  return zipSync({
    "[Content_Types].xml": strToU8(
      `<Types xmlns="${schemas}/package/2006/content-types"><Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/><Override PartName="/word/document.xml" ContentType="${main}"/></Types>`,
    ),
    "_rels/.rels": strToU8(
      `<Relationships xmlns="${schemas}/package/2006/relationships"><Relationship Id="rId1" Type="${schemas}/officeDocument/2006/relationships/officeDocument" Target="word/document.xml"/></Relationships>`,
    ),
    "word/document.xml": strToU8(
      `<document xmlns="${schemas}/wordprocessingml/2006/main"><body><p/></body></document>`,
    ),
  });
}

interface TrialWorkspace {
  readonly connection: Connection;
  readonly ports: WorkspacePorts;
  /** The scratch folder. */
  readonly folder: CompanyFolder;
  readonly onCleanup: OnCleanup;
}

/** The guest must be new: only new guests are slow to appear, and removing one takes away no existing access. */
async function guestCheck(trial: TrialWorkspace, address: string): Promise<Observed> {
  const { connection, ports, folder, onCleanup } = trial;
  const { group } = folder;
  if ((await ports.guests.find(address)).length > 0) {
    return problem(
      `${address} is in the directory already. Delete that guest in Entra, or give another --guest.`,
    );
  }
  const guest = await ports.guests.invite({ address });
  if (guest === "refused") {
    return problem(`Entra refused to invite ${address}. Check its External collaboration settings.`);
  }
  onCleanup(`${address} from the Team ${group.name}`, () => leaveTeam(trial, guest));
  onCleanup(`${address} from the index users of ${group.siteUrl}`, () => leaveIndex(trial, guest));

  const [seen, warnings]: [string[], string[]] = [[], []];
  const admit = async (where: string, add: () => Promise<Admission>): Promise<void> => {
    const start = Date.now();
    const isIn = await poll(connection.session, async () => (await add()).admitted.length > 0);
    const took = `${((Date.now() - start) / 1000).toFixed(1)} s`;
    if (isIn) seen.push(`A new guest showed ${where} after ${took}.`);
    else
      warnings.push(`A new guest did not show ${where} within ${took}. Requests will wait for a later run.`);
  };
  await Promise.all([
    admit("on the Team", () => ports.teams.add(group, [guest])),
    admit("in the folder's groups", () => ports.folders.admit(folder, [guest])),
  ]);
  return {
    seen,
    warnings,
    forPerson: [`Delete the guest ${address} in Entra. Gatehouse may not delete accounts.`],
  };
}

async function leaveTeam(
  { connection, folder }: TrialWorkspace,
  { id }: Account,
): Promise<Written | undefined> {
  const { graph, session } = connection;
  const { teamId } = folder.group;
  if (session.identity === "service") {
    return graph.write({ method: "DELETE", path: `groups/${teamId}/members/${id}/$ref` });
  }
  const roster = await graph.list<AadUserConversationMember>(`teams/${teamId}/members`);
  const membership = roster.find(({ userId }) => userId === id)?.id;
  if (membership === undefined) return undefined;
  return graph.write({ method: "DELETE", path: `teams/${teamId}/members/${encodeURIComponent(membership)}` });
}

async function leaveIndex(
  { connection, folder }: TrialWorkspace,
  guest: Account,
): Promise<Written | undefined> {
  const site = connection.site(folder.group.siteUrl);
  const path = `web/sitegroups(${folder.indexUsersId})/users`;
  const [name, users] = await Promise.all([
    directory(connection).principalNameOf(guest),
    site.list<{ Id: number; LoginName: string }>(`${path}?$select=Id,LoginName`),
  ]);
  const user = users.find(({ LoginName }) => LoginName.toLowerCase().endsWith(`|${name}`));
  return user && site.write({ method: "POST", path: `${path}/removebyid(${user.Id})` });
}
