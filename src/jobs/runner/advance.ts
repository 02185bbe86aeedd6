import { countedMail, SEND_LIMIT } from "../../../domain/mail/allowance.ts";
import { hasEnded, type Run, type RunContent } from "../../../domain/runs/run.ts";
import {
  type Exit,
  isTransient,
  judge,
  postponed,
  setback,
  type Verdict,
} from "../../../domain/runs/verdict.ts";
import { loggable } from "../../monitoring/log.ts";
import type { Caller } from "../../server/auth/caller.ts";
import { SignInNeeded } from "../../server/auth/challenge.ts";
import { runCaller } from "../../server/auth/run-token.ts";
import { needsLogin } from "../../server/auth/sign-in.ts";
import { toToolError } from "../../server/gate/boundary.ts";
import { grantsOf } from "../../server/gate/permissions.ts";
import type { Runtime } from "../../server/runtime.ts";
import { type Approval, listApprovals } from "../../store/access/approvals.ts";
import { callsOfRun } from "../../store/audit-reading.ts";
import { sendLog } from "../../store/inbox/send-log.ts";
import { type Change, type Started, settleRun, startAttempt } from "../../store/runs/attempts.ts";
import { readRun } from "../../store/runs/runs.ts";
import type { Host } from "../host.ts";
import { asMailboxOperator } from "../session.ts";
import { proveReadable } from "../workflows/mailboxes.ts";
import { type Agent, agentNamed } from "./agents.ts";
import { runThread } from "./thread.ts";

/** How long a run rests while nobody can act on the mailbox. */
const PAUSE_MS = 5_000;

/** Moves a run on by one start. The caller makes sure that nobody else is doing so. */
export async function advanceRun(host: Host, id: string, stopping: AbortSignal): Promise<void> {
  const { runtime } = host;
  const run = await readRun(runtime.store, id);
  if (run?.content === undefined || hasEnded(run)) return;
  if (run.state === "running") {
    return settle(
      runtime,
      run,
      await verdictOn(runtime, run, run.content, { fault: "interrupted", output: "" }),
    );
  }

  const [approval] =
    run.approvalId === null ? [] : await listApprovals(runtime.store, { id: run.approvalId });
  if (approval?.state === "pending") return;
  if (approval?.state === "denied" || approval?.state === "expired") {
    return settle(runtime, run, { state: "failed", code: `approval_${approval.state}` });
  }
  const agent = agentNamed(runtime.config, run.agent);
  if (agent === undefined) return settle(runtime, run, { state: "failed", code: "agent_unavailable" });
  if (run.code === SEND_LIMIT && (await isAtSendLimit(runtime, run.content))) {
    return settle(runtime, run, setback(run, SEND_LIMIT));
  }
  const operator = await operatorOrPause(runtime, run, stopping);
  if (operator === undefined) return;

  const started = await startRun(runtime, run, run.content);
  if (started === undefined) return;
  await (approval
    ? makeApprovedCall(host, started, approval, operator)
    : think(host, started, agent, stopping));
}

/** The first start captures the agent's permissions, and every later one keeps them. */
export async function startRun(
  runtime: Runtime,
  run: Run,
  content: RunContent,
): Promise<Started | undefined> {
  const snapshot = content.snapshot ?? (await grantsOf(runtime, run.agent));
  return startAttempt(runtime.store, run, { ...content, snapshot, lastStartedAt: new Date().toISOString() });
}

export async function settle(
  { store, log }: Runtime,
  run: Run,
  verdict: Verdict,
  change?: Change,
): Promise<void> {
  if (!(await settleRun(store, run, verdict, change))) return;
  const code = verdict.state === "completed" ? null : verdict.code;
  if (code !== null && code === run.code) return;
  log[code === null ? "info" : "warn"](
    { runId: run.id, agent: run.agent, state: verdict.state, code },
    "run",
  );
}

async function think(host: Host, run: Started, agent: Agent, stopping: AbortSignal): Promise<void> {
  const { runtime } = host;
  const exit = await runThread(host, run, agent, stopping);
  const verdict = await verdictOn(runtime, run, run.content, exit);
  if (verdict.state !== "completed") {
    if (stopping.aborted) return settle(runtime, run, postponed(run, "interrupted", 0));
    if ((await operatorOrPause(runtime, run, stopping)) === undefined) return;
  }
  const content = { ...run.content, output: exit.output, diagnostics: exit.fault && exit.diagnostics };
  await settle(runtime, run, verdict, { content });
}

/** Through the gate, like any call: if the plan has changed since it was approved, the run pauses again. */
async function makeApprovedCall(
  { runtime, gate }: Host,
  run: Started,
  approval: Approval,
  operator: Caller,
): Promise<void> {
  const { tool, arguments: input } = approval;
  const { result, toolError } = await gate.call(runCaller(operator, run), { name: tool, arguments: input });
  if (toolError && (isTransient(toolError) || toolError instanceof SignInNeeded))
    return settle(runtime, run, setback(run, toolError.code));

  const { goal, approvedCalls = [] } = run.content;
  const content = { ...run.content, approvedCalls: [...approvedCalls, { tool, arguments: input, result }] };
  const ending: Verdict = toolError ? { state: "failed", code: toolError.code } : { state: "completed" };
  const isLastWord = goal.kind === "receipt" && goal.tool === tool;
  const verdict: Verdict = isLastWord ? ending : { state: "pending", code: null, restMs: 0, failures: 0 };
  await settle(runtime, run, verdict, { content, approvalId: null });
}

async function verdictOn({ store }: Runtime, run: Run, content: RunContent, exit: Exit): Promise<Verdict> {
  return judge(run, content, await callsOfRun(store, run.id), exit);
}

async function isAtSendLimit({ config, store }: Runtime, { scope }: RunContent): Promise<boolean> {
  const sent = await sendLog(store, scope.account).count(countedMail(new Date().toISOString()));
  return sent >= config.mail.sendsPerHour;
}

/** No model is paid for while its calls could not reach Microsoft, however long that lasts. */
async function operatorOrPause(
  runtime: Runtime,
  run: Run,
  stopping: AbortSignal,
): Promise<Caller | undefined> {
  try {
    const operator = await runtime.unattended.prove();
    const account = run.content?.scope.account;
    if (run.failures > 0 && account !== undefined) {
      await asMailboxOperator(runtime, stopping, (session) => proveReadable(runtime, account, session));
    }
    return operator;
  } catch (error) {
    const { code, message } = toToolError(error, false);
    if (code !== run.code && !stopping.aborted) {
      runtime.log.warn(
        { runId: run.id, code, error: loggable(error) },
        needsLogin(error) ? message : "run paused",
      );
    }
    await settle(
      runtime,
      run,
      stopping.aborted ? postponed(run, "interrupted", 0) : postponed(run, code, PAUSE_MS),
    );
    return undefined;
  }
}
