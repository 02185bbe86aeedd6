import { describeChange, type SiteChange, type SitePlan } from "../../../domain/inbox/workspace/changes.ts";
import { named, roleOn, type SiteFacts } from "../../../domain/inbox/workspace/facts.ts";
import { allFinished } from "../../../endpoints/inbox-agent/concurrency.ts";
import { literal, withQuery } from "../odata.ts";
import type { Request, Service } from "../service.ts";
import { couldNot, type UpstreamCause } from "../upstream-failure.ts";
import { SITE_ACCESS } from "./connection.ts";
import { folderAt, folderItem } from "./site-reading.ts";

const DOCUMENT_LIBRARY = 101;
const MERGE = { "x-http-method": "MERGE" };
const CLOSED_GROUP = { AllowMembersEditMembership: false, AutoAcceptRequestToJoinLeave: false };
/** Copying would keep every inherited grant, and clearing subscopes would undo the isolation of folders below. */
const BREAK_INHERITANCE = "/breakroleinheritance(copyRoleAssignments=false,clearSubscopes=false)";
/** A folder that inherits is open to whoever can open the one above. So this one change is retried. */
const MOST_TRIES_TO_ISOLATE = 3;

export interface Survey extends SitePlan {
  readonly site: SiteFacts;
}

/**
 * Applies the changes and reads the site again, until none is left or there is a problem. Only the read-back counts:
 * SharePoint reports ordinary refusals as server errors, and an error can follow a write that succeeded.
 */
export async function applyChanges<Found extends Survey>(
  site: Service,
  first: Found,
  survey: () => Promise<Found>,
): Promise<{ readonly found: Found; readonly done: readonly SiteChange[] }> {
  const sent = new Map<string, { change: SiteChange; tries: number; cause?: UpstreamCause | undefined }>();
  const send = async (change: SiteChange, facts: SiteFacts): Promise<boolean> => {
    const action = describeChange(change);
    const key = change.do === "removeCreator" ? `${action} ${change.principalId}` : action;
    const { tries = 0, cause } = sent.get(key) ?? {};
    if (tries === (change.do === "isolate" ? MOST_TRIES_TO_ISOLATE : 1))
      throw couldNot(action, cause, SITE_ACCESS);
    const written = await site.write({ method: "POST", ...requestFor(change, facts) });
    sent.set(key, { change, tries: tries + 1, cause: "cause" in written ? written.cause : undefined });
    return written.outcome === "applied";
  };

  for (let found = first; ; found = await survey()) {
    if (found.stages.length === 0 || found.problems.length > 0) {
      return { found, done: [...sent.values()].map(({ change }) => change) };
    }
    for (const [index, stage] of found.stages.entries()) {
      // A grant needs the ids of what the earlier stages made.
      if (index > 0 && stage[0]?.do === "grant") break;
      const applied = await allFinished(stage.map((change) => send(change, found.site)));
      if (applied.includes(false)) break;
    }
  }
}

function requestFor(change: SiteChange, facts: SiteFacts): Omit<Request, "method"> {
  switch (change.do) {
    case "stopSharing":
      return { path: "web", headers: MERGE, body: { MembersCanShare: false } };
    case "createRole": {
      const { name, mask } = change.role;
      const BasePermissions = { High: String(mask >> 32n), Low: String(BigInt.asUintN(32, mask)) };
      return { path: "web/roledefinitions", body: { Name: name, BasePermissions } };
    }
    case "createGroup":
      return {
        path: "web/sitegroups",
        body: { Title: change.group, OnlyAllowMembersViewMembership: true, ...CLOSED_GROUP },
      };
    case "closeGroup":
      return { path: `web/sitegroups(${change.groupId})`, headers: MERGE, body: CLOSED_GROUP };
    case "createLibrary":
      return { path: "web/lists", body: { Title: change.name, BaseTemplate: DOCUMENT_LIBRARY } };
    case "createFolder":
      return {
        path: withQuery("web/folders/addUsingPath(DecodedUrl=@path)", { "@path": literal(change.path) }),
      };
    case "isolate":
      return { path: folderItem(change.path, BREAK_INHERITANCE) };
    case "moveFolder":
      return {
        path: folderAt(change.path, "moveToUsingPath(DecodedUrl=@to)", { "@to": literal(change.to) }),
      };
    case "grant": {
      const [group, role] = [named(facts.groups, change.group), roleOn(facts, change.role)];
      if (!group || !role) throw couldNot(describeChange(change));
      return { path: assignment(change.path, "add", group.id, role.id) };
    }
    case "removeCreator":
      return { path: assignment(change.path, "remove", change.principalId, change.roleId) };
  }
}

function assignment(path: string, change: "add" | "remove", principalId: number, roleId: number): string {
  return folderItem(
    path,
    `/roleassignments/${change}roleassignment(principalid=${principalId},roledefid=${roleId})`,
  );
}
