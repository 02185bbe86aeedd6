import { once } from "node:events";
import type { Server } from "node:http";
import { isIPv6 } from "node:net";
import { messageOf, Problem } from "./problem.ts";

export interface Address {
  readonly host: string;
  readonly port: number;
}

/** Resolves to the port, which the system picks when asked for port 0. */
export async function bind(server: Server, { host, port }: Address): Promise<number> {
  await once(server.listen(port, host), "listening").catch((error: unknown) => {
    throw new Problem(`Cannot listen on ${host}, port ${port}: ${messageOf(error)}`);
  });
  const address = server.address();
  return address !== null && typeof address === "object" ? address.port : port;
}

export function urlAt(host: string, port: number): string {
  return `http://${isIPv6(host) ? `[${host}]` : host}:${port}`;
}
