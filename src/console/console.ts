import { join } from "node:path";
import { fileURLToPath } from "node:url";
import express, { Router } from "express";
import helmet from "helmet";
import { z } from "zod";
import { ToolError } from "../../domain/tool-error.ts";
import type { ConsoleConfig } from "../config/console.ts";
import { loggable } from "../monitoring/log.ts";
import type { Runtime } from "../server/runtime.ts";
import { api } from "./api.ts";
import { cookie } from "./cookies.ts";
import { ATTEMPT_MS, signIns } from "./sign-ins.ts";

const WEB_FOLDER = fileURLToPath(new URL("./web", import.meta.url));

/** A sign-in returns to a page of the console and nowhere else. The length leaves its cookie under 4 kB. */
const OWN_PAGE = /^\/console(?:[/?][!-~]{0,1000})?$/;

const signInRequest = z.object({
  page: z.string().regex(OWN_PAGE).catch("/console"),
  claims: z.base64().optional().catch(undefined),
});

const SELF = ["'self'"];
const NONE = ["'none'"];

const securityHeaders = helmet({
  contentSecurityPolicy: {
    useDefaults: false,
    directives: {
      defaultSrc: NONE,
      scriptSrc: SELF,
      styleSrc: SELF,
      fontSrc: SELF,
      imgSrc: SELF,
      connectSrc: SELF,
      frameSrc: SELF,
      baseUri: NONE,
      formAction: NONE,
      frameAncestors: NONE,
      requireTrustedTypesFor: ["'script'"],
    },
  },
  // Subdomains may belong to other services.
  strictTransportSecurity: { includeSubDomains: false },
});

/** All that is served under `/console`: sign-in, the API, and the web app's files. */
export function consoleRouter(runtime: Runtime, settings: ConsoleConfig, publicUrl: string): Router {
  const signInService = signIns(runtime, settings, `${publicUrl}/console/callback`);
  const signInCookie = cookie(publicUrl, "gatehouse", "strict");
  // Lax, because it must come back with the browser from Entra.
  const attemptCookie = cookie(publicUrl, "gatehouse-attempt", "lax");

  return Router()
    .use(securityHeaders)
    .get("/sign-in", async (request, response) => {
      const { page, claims } = signInRequest.parse(request.query);
      const started = await signInService.begin(page, claims);
      attemptCookie.write(response, started.sealedAttempt, ATTEMPT_MS);
      response.set("cache-control", "no-store").redirect(started.url);
    })
    .get("/callback", async (request, response) => {
      attemptCookie.clear(response);
      try {
        const { search } = new URL(request.originalUrl, publicUrl);
        const { secret, page } = await signInService.finish(search, attemptCookie.read(request));
        signInCookie.write(response, secret);
        response.redirect(page);
      } catch (error) {
        const { code, message } =
          error instanceof ToolError ? error : { code: "sign_in_failed", message: undefined };
        runtime.log.warn({ code, reason: message, error: loggable(error) }, "console sign-in failed");
        response.redirect(`/console?problem=${code}`);
      }
    })
    .use("/api", api(runtime, signInService, signInCookie, `${publicUrl}/console/sign-in`))
    .use(
      "/assets",
      express.static(join(WEB_FOLDER, "assets"), { immutable: true, maxAge: "1y" }),
      (_request, response) => {
        response.sendStatus(404);
      },
    )
    .get("/{*page}", (_request, response) => {
      response
        .set("cache-control", "no-cache")
        .sendFile("index.html", { root: WEB_FOLDER, cacheControl: false });
    });
}
