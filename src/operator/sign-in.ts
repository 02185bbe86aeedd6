import { admitStoredSignIn } from "../server/auth/admission.ts";
import type { Caller } from "../server/auth/caller.ts";
import { type SignIn, saveSignIn, storedSignIn } from "../server/auth/sign-in.ts";
import { tokenVerifier } from "../server/auth/verify.ts";
import { runCommand } from "../server/gate/command.ts";
import type { Runtime } from "../server/runtime.ts";

/** A sign-in that could not do the work is refused now, and the one that is stored stays. */
export async function keepSignIn(runtime: Runtime, signIn: Required<SignIn>): Promise<void> {
  const caller = await agentBehind(runtime, signIn.accessToken);
  if (runtime.config.inbox) await runtime.credentials.of(caller).tokenFor(runtime.config.microsoft.graphUrl);
  const command = { name: "login", writes: true, arguments: { userId: caller.id } };
  await runCommand(runtime, command, () => saveSignIn(runtime.store, signIn));
}

/** Issued just now, so that it has its whole life ahead of it. */
export function agentToken(runtime: Runtime): Promise<Caller> {
  const { config, store, network } = runtime;
  return runCommand(runtime, { name: "token", writes: false }, async () =>
    agentBehind(runtime, await storedSignIn(config.entra, store, network)("fresh")),
  );
}

/** Passes only what an MCP endpoint would let in, and an operator's token is not that. */
export async function agentBehind({ config, network }: Runtime, token: string): Promise<Caller> {
  const caller = await tokenVerifier(config.entra, network)(token);
  admitStoredSignIn(caller, config);
  return caller;
}
