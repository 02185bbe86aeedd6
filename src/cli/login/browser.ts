import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { Problem } from "../../problem.ts";
import { byBrowser } from "../../server/auth/public-client.ts";
import type { SignIn } from "../../server/auth/sign-in.ts";
import type { Runtime } from "../../server/runtime.ts";

const WAIT_MINUTES = 10;

/** Waits on a loopback port for Entra to send the browser back. */
export async function signInByBrowser(
  { config, network }: Runtime,
  show: (url: string) => Promise<void>,
): Promise<Required<SignIn>> {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  try {
    const address = server.address();
    const redirectUri = `http://localhost:${typeof address === "object" ? address?.port : ""}/`;
    const state = randomUUID();
    const signIn = await byBrowser(config.entra, network, redirectUri, state);
    const returned = new Promise<URL | undefined>((resolve) => {
      setTimeout(() => resolve(undefined), WAIT_MINUTES * 60_000).unref();
      server.on("request", (request, response) => {
        const url = URL.parse(request.url ?? "", redirectUri);
        // Any page can make a browser ask for this port, and a browser asks for an icon by itself.
        if (url?.searchParams.get("state") !== state) return void response.writeHead(404).end();
        response
          .setHeader("content-type", "text/plain")
          .end("Go back to the terminal.\n", () => resolve(url));
      });
    });
    await show(signIn.url);
    const url = await returned;
    if (url === undefined) throw new Problem(`Nobody signed in within ${WAIT_MINUTES} minutes.`);
    return await signIn.finish(url);
  } finally {
    server.close().closeAllConnections();
  }
}
