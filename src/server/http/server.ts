import { createServer, IncomingMessage, ServerResponse } from "node:http";
import { bind, urlAt } from "../../bind.ts";
import type { Gate } from "../gate/dispatcher.ts";
import type { Runtime } from "../runtime.ts";
import { type AppParts, app } from "./app.ts";

/** Longer than a load balancer keeps an idle connection, or it would send requests down closed ones. */
const KEEP_ALIVE_MS = 65_000;

export interface Listening {
  readonly url: string;
  /** Reaches this process from its own machine, past any load balancer. */
  readonly localUrl: string;
  /** Stops accepting connections, waits for the calls in progress, then closes idle connections. */
  readonly close: () => Promise<void>;
}

export async function listen(
  runtime: Runtime,
  gates: readonly Gate[],
  consoleRouter?: AppParts["consoleRouter"],
): Promise<Listening> {
  const { host, publicUrl } = runtime.config.server;
  class Request extends IncomingMessage {}
  class Response extends ServerResponse {}
  const server = createServer({
    IncomingMessage: Request,
    ServerResponse: Response as typeof ServerResponse,
    keepAliveTimeout: KEEP_ALIVE_MS,
    requestTimeout: 30_000,
  });
  const port = await bind(server, runtime.config.server);

  const url = publicUrl ?? urlAt(host, port);
  const inFlight = new Set<Promise<void>>();
  const track = (work: Promise<void>): Promise<void> => {
    inFlight.add(work);
    return work.finally(() => inFlight.delete(work));
  };
  const routes = app(runtime, { gates, publicUrl: url, consoleRouter, track });
  // Otherwise Express swaps the prototype of every request and response, which slows all code that touches them.
  routes.request = Object.setPrototypeOf(Request.prototype, routes.request);
  routes.response = Object.setPrototypeOf(Response.prototype, routes.response);
  server.on("request", (request, response) => {
    if (!server.listening) response.shouldKeepAlive = false;
    routes(request, response);
  });

  return {
    url,
    localUrl: urlAt(host === "0.0.0.0" || host === "::" ? "127.0.0.1" : host, port),
    async close() {
      server.close();
      while (inFlight.size > 0) await Promise.allSettled(inFlight);
      server.closeIdleConnections();
      server.unref();
    },
  };
}
