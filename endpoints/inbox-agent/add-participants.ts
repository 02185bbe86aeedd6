import { z } from "zod";
import { NeedsRequester } from "../../domain/inbox/gates.ts";
import { confirmParticipants } from "../../domain/inbox/participants.ts";
import { actionTool, planAction } from "./actions/action.ts";
import { membership } from "./actions/membership.ts";
import { countPeople, readPreconditions, wantedOf } from "./actions/membership-plan.ts";
import { allEvidence } from "./actions/request.ts";
import { authorityOf, targetsOf } from "./actions/targets.ts";
import { messageId } from "./reading.ts";

export const addParticipants = actionTool({
  name: "add_participants",
  title: "Add participants",
  microsoft: {
    permissions: [
      "Mail.ReadWrite",
      "Mail.Send",
      "User.Read.All",
      "TeamMember.Read.All",
      "Sites.Selected",
      "SharePoint Sites.Selected",
      "User.Invite.All",
      "Team.ReadBasic.All",
      "TeamMember.ReadWriteNonOwnerRole.All",
      "GroupMember.ReadWrite.All",
    ],
    siteRole: "fullcontrol",
  },
  description:
    "Adds the people a message asks for to working groups: Team, company folder, invitations and the reply. " +
    "Pass everyone the sender's own new text asks for; more than 10 goes to manual review. With no " +
    "participants, the sender is asked to write out the addresses.",
  confirmation: "Add these people to the working group, invite them and reply to the sender?",
  input: {
    messageId,
    participants: z
      .array(z.string().max(400))
      .max(200)
      .optional()
      .describe('Each "address" or "Name <address>".'),
    groupIds: z
      .array(z.string().max(100))
      .max(50)
      .optional()
      .describe("The groups the new text asks for by name. Leave out if it names none."),
  },
  output: {
    participants: z.array(z.object({ address: z.string(), groupId: z.string(), result: z.string() })),
  },
  plan: (input, ports) =>
    // Gate 1, the content firewall, has been passed when there is a request.
    planAction("add_participants", input, ports, async (request) => {
      // 2: requester authority
      const authority = await authorityOf(request, input.groupIds ?? [], ports);
      if (!input.participants?.length) throw new NeedsRequester("plan_validation", "addresses_missing");
      // 3: group resolution
      const { groups, impliedGroupId } = await targetsOf(request, authority, ports);
      // 4: plan validation
      const participants = confirmParticipants(input.participants, allEvidence(request), ports.settings);
      const people = countPeople(participants, request, ports);
      const wanted = wantedOf(participants, groups, request, ports);
      // 5: precondition read-back
      const additions = await readPreconditions(wanted, authority.rosters, request, ports);
      // 6 to 9: execution, postcondition read-back, disclosure, reply and checkpoint
      return membership(
        { wanted, additions, people, impliedGroupId },
        request.caseRecord.personalData.undecidedDomains,
      );
    }),
});
