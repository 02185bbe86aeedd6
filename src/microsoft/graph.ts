import {
  AuthenticationHandler,
  Client,
  type Middleware,
  ResponseType,
} from "@microsoft/microsoft-graph-client";
import type { Network, Sending } from "./network.ts";
import { type Service, service } from "./service.ts";
import type { Session } from "./session.ts";

/** Exchange allows an app four requests at a time in one mailbox. */
const REQUESTS_IN_FLIGHT_PER_MAILBOX = 4;
const REQUESTS_IN_FLIGHT_PER_CALLER = 8;

const SDK_METHODS = { GET: "get", POST: "post", PATCH: "patch", PUT: "put", DELETE: "delete" } as const;

/**
 * Paths start after the version, as in `me/checkMemberGroups`. With a `mailbox`, requests keep within that mailbox's
 * limit, whoever calls.
 */
export function graph(network: Network, session: Session, graphUrl: string, mailbox?: string): Service {
  const queue =
    mailbox === undefined
      ? network.queue(`graph ${session.callerId}`, REQUESTS_IN_FLIGHT_PER_CALLER)
      : network.queue(`mailbox ${mailbox}`, REQUESTS_IN_FLIGHT_PER_MAILBOX);
  // The SDK's own chain would repeat writes after a 503 or 504, and follow redirects to any host.
  const sendOnce: Middleware = {
    async execute(context) {
      // The SDK is typed for any fetch, but builds only text URLs, plain headers, and text or byte bodies.
      const [url, { method, headers, body }] = [context.request as string, context.options as Sending];
      // It hands a raw response back without looking inside.
      Object.assign(context, {
        response: await network.send(url, { method, headers, body, signal: session.signal }),
      });
    },
  };
  const client = (token: string): Client =>
    Client.initWithMiddleware({
      baseUrl: graphUrl,
      customHosts: new Set([new URL(graphUrl).hostname]),
      middleware: [new AuthenticationHandler({ getAccessToken: async () => token }), sendOnce],
    });

  return service(session, `${graphUrl}/v1.0/`, ({ method, path, body, headers }) => ({
    service: mailbox === undefined ? "graph" : "exchange",
    queue,
    method,
    resource: graphUrl,
    send(token, tracing) {
      const request = client(token)
        .api(path)
        .headers({ ...tracing, ...headers })
        .responseType(ResponseType.RAW);
      return method === "GET" || method === "DELETE"
        ? request[SDK_METHODS[method]]()
        : request[SDK_METHODS[method]](body);
    },
  }));
}
