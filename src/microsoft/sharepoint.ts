import { maskOf } from "../../domain/inbox/workspace/layout.ts";
import type { Network } from "./network.ts";
import { type Service, service } from "./service.ts";
import type { Session } from "./session.ts";

const REQUESTS_IN_FLIGHT = 8;
const PLAIN_JSON = "application/json;odata=nometadata";

/** A site's REST API. Paths start after `_api/`, as in `web/currentuser`. */
export function sharePointSite(network: Network, session: Session, siteUrl: string): Service {
  const base = `${siteUrl}/_api/`;
  const resource = new URL(siteUrl).origin;
  const queue = network.queue(`${siteUrl} ${session.callerId}`, REQUESTS_IN_FLIGHT);

  return service(session, base, ({ method, path, body, headers }) => ({
    service: "sharepoint",
    method,
    resource,
    queue,
    send: (token, tracing) =>
      network.send(base + path, {
        method,
        headers: {
          accept: PLAIN_JSON,
          ...(body && { "content-type": PLAIN_JSON }),
          ...tracing,
          ...headers,
          authorization: `Bearer ${token}`,
        },
        body: body && JSON.stringify(body),
        signal: session.signal,
      }),
  }));
}

/** Bits of SharePoint's permission mask. */
export const RIGHTS = { editItems: 0x2n | 0x4n | 0x8n, managePermissions: 0x2000000n };

/** Whether the token in use has all these rights on the site. */
export async function mayAll(site: Service, rights: bigint): Promise<boolean> {
  const { EffectiveBasePermissions: mask } = await site.get<{
    EffectiveBasePermissions: { High: string; Low: string };
  }>("web?$select=EffectiveBasePermissions");
  return (maskOf(mask.High, mask.Low) & rights) === rights;
}
