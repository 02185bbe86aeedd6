import {
  AuthenticationHandler,
  Client,
  type GraphRequest,
  type Middleware,
  ResponseType,
} from "@microsoft/microsoft-graph-client";
import type { Network, Received, Sending } from "./network.ts";
import type { Outgoing } from "./requests.ts";
import { type Request, type Service, service } from "./service.ts";
import type { Session } from "./session.ts";

/** Exchange allows an app four requests at a time in one mailbox. */
const REQUESTS_IN_FLIGHT_PER_MAILBOX = 4;
const REQUESTS_IN_FLIGHT_PER_CALLER = 8;

/** Graph's directory, Teams and files. Paths start after the version, as in `me/checkMemberGroups`. */
export function graph(network: Network, session: Session, graphUrl: string): Service {
  const queue = network.queue(`graph ${session.callerId}`, REQUESTS_IN_FLIGHT_PER_CALLER);
  return graphService(network, session, graphUrl, { service: "graph", queue });
}

/** Graph, within the limits of one mailbox, whoever calls. */
export function mailboxGraph(network: Network, session: Session, graphUrl: string, mailbox: string): Service {
  const queue = network.queue(`mailbox ${mailbox}`, REQUESTS_IN_FLIGHT_PER_MAILBOX);
  return graphService(network, session, graphUrl, { service: "exchange", queue });
}

function graphService(
  network: Network,
  session: Session,
  graphUrl: string,
  route: Pick<Outgoing, "service" | "queue">,
): Service {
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

  return service(session, `${graphUrl}/v1.0/`, (request) => ({
    ...route,
    method: request.method,
    resource: graphUrl,
    send: (token, tracing) =>
      dispatch(
        client(token)
          .api(request.path)
          .headers({ ...tracing, ...request.headers })
          .responseType(ResponseType.RAW),
        request,
      ),
  }));
}

function dispatch(prepared: GraphRequest, { method, body }: Request): Promise<Received> {
  switch (method) {
    case "GET":
      return prepared.get();
    case "POST":
      return prepared.post(body);
    case "PATCH":
      return prepared.patch(body);
    case "PUT":
      return prepared.put(body);
    case "DELETE":
      return prepared.delete();
  }
}
