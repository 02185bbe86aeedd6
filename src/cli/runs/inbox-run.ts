import { inboxAgent } from "../../../endpoints/inbox-agent/index.ts";
import { makeApprovedCalls } from "../../jobs/inbox/approved-calls.ts";
import { type Round, runInbox, whileInboxIsFree } from "../../jobs/inbox/round.ts";
import { summaryOf } from "../../operator/runs.ts";
import { Problem } from "../../problem.ts";
import { gateOf } from "../../server/endpoints.ts";
import { listen } from "../../server/http/server.ts";
import type { Runtime } from "../../server/runtime.ts";
import { type ReportOptions, withRuntime } from "../options.ts";
import { print, printJson } from "../output.ts";
import { stopRequested } from "../signals.ts";
import { runTable } from "./runs.ts";

export async function inboxRun(options: ReportOptions): Promise<void> {
  const stop = new AbortController();
  void stopRequested().then(() => stop.abort());
  const round = await withRuntime(options, (runtime) => roundHere(runtime, stop.signal));
  if (round === undefined)
    throw new Problem("An inbox run is under way, and runs never overlap. Try again later.");

  const runs = round.runs.map(summaryOf);
  if (runs.some(({ state }) => state !== "completed")) process.exitCode = 1;
  if (options.json) return printJson({ ...round, runs });
  await print(runs.length === 0 ? "Nothing needed the agent." : await runTable(runs));
  if (round.awaitingApproval > 0) await print(`Messages waiting for an approval: ${round.awaitingApproval}.`);
  if (round.sentToReview > 0)
    await print(`Messages sent to manual review as overdue: ${round.sentToReview}.`);
}

/** Serves the inbox endpoint on a loopback port of its own, so that it works whether or not the server is up. */
async function roundHere(runtime: Runtime, stopping: AbortSignal): Promise<Round | undefined> {
  const gate = gateOf(runtime, inboxAgent);
  const server = { ...runtime.config.server, host: "127.0.0.1", port: 0, publicUrl: undefined };
  const listening = await listen({ ...runtime, config: { ...runtime.config, server } }, [gate]);
  const host = { runtime, gate, url: listening.localUrl + gate.endpoint.path };
  return whileInboxIsFree(runtime, stopping, async (signal) => {
    await makeApprovedCalls(host, signal);
    return runInbox(host, "host", signal);
  }).finally(listening.close);
}
