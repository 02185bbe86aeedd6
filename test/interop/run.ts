import { execFile } from "node:child_process";
import { createServer, request } from "node:http";
import { onTestFinished } from "vitest";
import { bind } from "../../src/bind.ts";
import type { Sandbox } from "../support/sandbox.ts";
import { scratchFolder } from "../support/scratch.ts";
import { NODE_24 } from "./programs.mjs";

export const USERS = { calendar: "contractor", oversight: "manager", inbox: "inbox" };

/** Runs one of this package's programs to its end, with a home that is thrown away. */
export function run(program: string, ...args: string[]) {
  const home = scratchFolder();
  const options = { cwd: home, env: { HOME: home, NO_COLOR: "1", MCP_INSPECTOR_SECRET_STORE: "memory" } };
  return new Promise<{ status: number; stdout: string; stderr: string }>((resolve) => {
    execFile(NODE_24, [program, ...args], options, (error, stdout, stderr) =>
      resolve({ status: error ? Number(error.code) : 0, stdout, stderr }),
    );
  });
}

/** For a client that cannot send a token. This proxy adds one, and leaves Host and Origin as they came. */
export async function signedInAs(sandbox: Sandbox, user: string) {
  const authorization = `Bearer ${await sandbox.token(user)}`;
  const proxy = createServer((incoming, outgoing) => {
    const options = {
      path: incoming.url,
      method: incoming.method,
      headers: { ...incoming.headers, authorization },
    };
    incoming.pipe(
      request(sandbox.url, options, (answer) =>
        answer.pipe(outgoing.writeHead(answer.statusCode!, answer.headers)),
      ),
    );
  });
  onTestFinished(() => proxy.close().closeAllConnections());
  return `http://127.0.0.1:${await bind(proxy, { host: "127.0.0.1", port: 0 })}`;
}
