import type { AadUserConversationMember } from "@microsoft/microsoft-graph-types";
import { z } from "zod";
import type { ImplementedGroup } from "../../../domain/inbox/register.ts";
import { allFinished, oncePerKey } from "../../../endpoints/inbox-agent/concurrency.ts";
import type { Account, TeamMember, Teams } from "../../../endpoints/inbox-agent/workspace-ports.ts";
import { couldNot } from "../upstream-failure.ts";
import type { Connection } from "./connection.ts";
import { admitTo } from "./polling.ts";

const bulkResult = z.object({
  value: z.array(z.object({ userId: z.string().nullish(), error: z.object({ code: z.string() }).nullish() })),
});

const TEAM_ACCESS = "TeamMember.ReadWriteNonOwnerRole.All and ownership of the Team";
/** A Team takes four requests a second and then none for a second, so its roster is read sparingly. */
const ROSTER_FRESH_MS = 2000;
/** A roster read straight after an add seldom shows it. */
export const ROSTER_LAG_MS = 250;

export function teams({ session, graph, graphUrl, tenantId }: Connection): Teams {
  const lastRead = new Map<string, { readonly at: number; readonly roster: readonly TeamMember[] }>();

  async function members({ teamId }: ImplementedGroup): Promise<TeamMember[]> {
    const entries = await graph.list<AadUserConversationMember>(`teams/${teamId}/members`);
    const roster = entries.flatMap(({ userId, email, roles, tenantId: home }) => {
      // Teams calls a member from another tenant an owner too.
      const isOwner = roles?.includes("owner") === true && home?.toLowerCase() === tenantId;
      return userId ? { userId, address: email?.toLowerCase() || undefined, isOwner } : [];
    });
    lastRead.set(teamId, { at: Date.now(), roster });
    return roster;
  }

  /** One request for everyone: Microsoft asks for two seconds between single adds. */
  async function addToTeam(teamId: string, accounts: readonly Account[]): Promise<readonly Account[]> {
    const values = accounts.map(({ id, isGuest }) => ({
      "@odata.type": "#microsoft.graph.aadUserConversationMember",
      roles: isGuest ? ["guest"] : [],
      "user@odata.bind": `${graphUrl}/v1.0/users('${id}')`,
    }));
    const written = await graph.write({
      method: "POST",
      path: `teams/${teamId}/members/add`,
      body: { values },
    });
    if (written.outcome === "refused") {
      if (written.cause.status === 404) return accounts;
      throw couldNot("add people to the Team", written.cause, TEAM_ACCESS);
    }
    const results =
      written.outcome === "applied" ? (bulkResult.safeParse(written.body).data?.value ?? []) : [];
    const errors = new Map(results.map(({ userId, error }) => [userId, error?.code]));
    for (const { id } of accounts) if (!errors.get(id)) session.written.push(`team:${teamId}/${id}`);

    const refusal = [...errors.values()].find((code) => code && !/NotFound|Conflict/i.test(code));
    if (refusal) {
      const status = /Forbidden|Denied|Unauthorized/i.test(refusal) ? 403 : 400;
      throw couldNot("add everyone to the Team", { status, code: refusal }, TEAM_ACCESS);
    }
    return accounts.filter(({ id }) => errors.get(id));
  }

  /** An app cannot add a guest to a Team. It adds them to the Team's group, and Teams follows within a day or so. */
  async function addToGroup(teamId: string, accounts: readonly Account[]): Promise<readonly Account[]> {
    const groupMembers = async (): Promise<Set<string>> => {
      const found = await graph.list<{ id: string }>(`groups/${teamId}/members?$select=id&$top=999`);
      return new Set(found.map(({ id }) => id));
    };
    const before = await groupMembers();
    const unknown = await allFinished(
      accounts
        .filter(({ id }) => !before.has(id))
        .map(async (account) => {
          const written = await graph.write({
            method: "POST",
            path: `groups/${teamId}/members/$ref`,
            body: { "@odata.id": `${graphUrl}/v1.0/directoryObjects/${account.id}` },
          });
          if (written.outcome === "refused" && written.cause.status === 404) return [account];
          if (written.outcome !== "applied" && !(await groupMembers()).has(account.id)) {
            throw couldNot("add someone to the Team's group", written.cause, "GroupMember.ReadWrite.All");
          }
          session.written.push(`group:${teamId}/${account.id}`);
          return [];
        }),
    );
    return unknown.flat();
  }

  const teamOf = oncePerKey<{ webUrl: string }>();
  const add = session.identity === "service" ? addToGroup : addToTeam;
  return {
    members,
    link: async ({ teamId }) =>
      (await teamOf(teamId, () => graph.get(`teams/${teamId}?$select=webUrl`))).webUrl,
    async add(group, accounts) {
      const last = lastRead.get(group.teamId);
      const roster = {
        known: idsIn(last && Date.now() - last.at < ROSTER_FRESH_MS ? last.roster : await members(group)),
        read: async () => idsIn(await members(group)),
        lagMs: ROSTER_LAG_MS,
        add: (missing: readonly Account[]) => add(group.teamId, missing),
      };
      return admitTo(session, roster, accounts);
    },
  };
}

function idsIn(roster: readonly TeamMember[]): Set<string> {
  return new Set(roster.map(({ userId }) => userId));
}
