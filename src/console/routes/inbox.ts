import { z } from "zod";
import { isImplemented } from "../../../domain/inbox/register.ts";
import { address, text } from "../../../endpoints/settings.ts";
import { inboxConfig } from "../../jobs/mailboxes.ts";
import { actOnCase, decideOnDomain, listReviews, resend } from "../../operator/inbox.ts";
import { BY_ID, NOTHING, route } from "../route.ts";

export const inboxRoutes = {
  "GET /reviews": route(z.strictObject({ closed: z.stringbool().optional() }), (filter, { runtime }) =>
    listReviews(runtime, filter),
  ),
  "POST /reviews/:id/:action": route(
    BY_ID.extend({ action: z.enum(["retry", "approve", "vouch", "handled", "reopen"]) }),
    ({ id, action }, { runtime }) => actOnCase(runtime, action, id),
  ),
  "POST /domains": route(
    z.strictObject({ domain: text.max(255), isCompany: z.boolean() }),
    async ({ domain, isCompany }, { runtime }) => ({
      domain: await decideOnDomain(runtime, domain, isCompany),
    }),
  ),
  "GET /groups": route(NOTHING, async (_input, { runtime }) =>
    inboxConfig(runtime)
      .groups.filter(isImplemented)
      .map(({ id, name }) => ({ id, name })),
  ),
  "POST /invitations": route(z.strictObject({ groupId: text, address }), (person, { runtime }) =>
    resend(runtime, person.groupId, person.address),
  ),
};
