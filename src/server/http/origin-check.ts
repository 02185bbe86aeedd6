import { isIP } from "node:net";
import type { RequestHandler } from "express";
import { refused } from "../../../domain/tool-error.ts";
import { LOOPBACK_NAMES } from "../../../endpoints/settings.ts";
import type { Config } from "../../config/schema.ts";
import { sendRefusal } from "./refusal.ts";

/** Keeps a web page from reaching the server through its visitor's browser, by DNS rebinding or directly. */
export function originCheck(
  { host: ownHost, allowedHosts, allowedOrigins }: Config["server"],
  publicUrl: string,
): RequestHandler {
  const hosts = new Set([
    ...LOOPBACK_NAMES,
    ...ownAddress(ownHost),
    new URL(publicUrl).hostname,
    ...allowedHosts,
  ]);
  const origins = new Set([publicUrl, ...allowedOrigins]);

  return (request, response, next) => {
    const { host, origin } = request.headers;
    const refuse = (message: string): void => sendRefusal(response, refused("forbidden", message));
    if (host === undefined || !hosts.has(request.hostname.toLowerCase())) {
      const advice = "Set server.publicUrl, or add the name to server.allowedHosts.";
      return refuse(`The Host header does not name this server. ${advice}`);
    }
    if (origin !== undefined && !origins.has(origin) && origin !== `http://${host}`) {
      return refuse(
        "This Origin may not call the server. An administrator can add it to server.allowedOrigins.",
      );
    }
    next();
  };
}

/** If the server listens on one specific address, its runs connect to that address. */
function ownAddress(host: string): string[] {
  if (host === "0.0.0.0" || host === "::") return [];
  return [isIP(host) === 6 ? `[${host}]` : host.toLowerCase()];
}
