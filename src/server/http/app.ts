import cors from "cors";
import express, { type ErrorRequestHandler, type Express, type RequestHandler } from "express";
import { refused, ToolError } from "../../../domain/tool-error.ts";
import { loggable } from "../../monitoring/log.ts";
import { checkWritable } from "../../store/store.ts";
import { fullScope } from "../auth/challenge.ts";
import { isRunToken } from "../auth/run-token.ts";
import { tokenVerifier, type VerifyToken } from "../auth/verify.ts";
import { toToolError } from "../gate/boundary.ts";
import type { Gate } from "../gate/dispatcher.ts";
import type { Runtime } from "../runtime.ts";
import { lastCallRecorder } from "./last-calls.ts";
import { METADATA_PATH, mcpRoute } from "./mcp-route.ts";
import { originCheck } from "./origin-check.ts";
import { sendRefusal } from "./refusal.ts";

export interface AppParts {
  readonly gates: readonly Gate[];
  readonly publicUrl: string;
  readonly consoleRouter: ((verify: VerifyToken, publicUrl: string) => RequestHandler) | undefined;
  /** Lets shutdown wait for a call, even if its client has disconnected. */
  readonly track: (work: Promise<void>) => Promise<void>;
}

export function app(runtime: Runtime, { gates, publicUrl, consoleRouter, track }: AppParts): Express {
  const { config, log, network, store } = runtime;
  const routes = express().disable("x-powered-by").disable("etag");

  // Before the Host check, because orchestrators probe by address.
  routes.get("/healthz", (_request, response) => void response.json({ status: "ok" }));
  routes.get("/readyz", async (_request, response) => {
    await checkWritable(store).then(
      () => response.json({ status: "ready" }),
      (error: unknown) => {
        const reason = error instanceof ToolError ? error.message : "The store cannot be written.";
        return response.status(503).json({ status: "not_ready", reason });
      },
    );
  });

  const recordLastCall = lastCallRecorder(runtime);
  for (const { endpoint } of gates) routes.all(endpoint.path, recordLastCall(endpoint.name));
  routes.use(originCheck(config.server, publicUrl));

  // Before CORS, since no other site's page may read the console.
  const verifyWithEntra = tokenVerifier(config.entra, network);
  routes.use(
    "/console",
    consoleRouter?.(verifyWithEntra, publicUrl) ??
      ((_request, response) =>
        sendRefusal(response, refused("not_found", 'The configuration has no "console" section.'))),
  );

  if (config.server.allowedOrigins.length > 0) {
    routes.use(cors({ origin: config.server.allowedOrigins, exposedHeaders: "www-authenticate" }));
  }

  const verify: VerifyToken = (token) =>
    (isRunToken(token) ? runtime.runTokens.verify : verifyWithEntra)(token);
  for (const gate of gates) {
    const serve = mcpRoute(runtime, { gate, verify, publicUrl });
    const { name, path } = gate.endpoint;
    const metadata = {
      resource: publicUrl + path,
      resource_name: `Gatehouse ${name}`,
      authorization_servers: [`${config.entra.authorityHost}/${config.entra.tenantId}/v2.0`],
      scopes_supported: [fullScope(config.entra)],
      bearer_methods_supported: ["header"],
    };
    routes.all(path, (request, response) => track(serve(request, response)));
    routes.get(METADATA_PATH + path, (_request, response) => void response.json(metadata));
  }

  const paths = gates.map(({ endpoint }) => endpoint.path).join(", ");
  const onError: ErrorRequestHandler = (error, _request, response, _next) => {
    log.error({ error: loggable(error) }, "request failed");
    sendRefusal(response, toToolError(error, false));
  };
  return routes
    .use((_request, response) =>
      sendRefusal(response, refused("not_found", `There is no endpoint at this path. Try ${paths}.`)),
    )
    .use(onError);
}
