import { unescape } from "node:querystring";
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { asRefusal, type Call, type Handler, Refusal, type Reply } from "./call.ts";

const LOGGED_REQUESTS = 100_000;

const EFFECTS = [
  "403",
  "429",
  "500",
  "503",
  "reset",
  "hang",
  "applied-then-503",
  "applied-then-504",
  "applied-then-reset",
  "504-then-applied",
] as const;

export const faultSchema = z.strictObject({
  method: z.string().toUpperCase().optional(),
  path: z.string().toLowerCase().default(""),
  effect: z.coerce.string().pipe(z.enum(EFFECTS)),
  times: z.number().int().positive().default(1),
  skip: z.number().int().min(0).default(0),
  retryAfter: z.number().int().min(0).default(1),
  delayMs: z.number().int().min(0).max(3_600_000).optional(),
});
type Fault = z.infer<typeof faultSchema>;

interface LoggedRequest {
  method: string;
  url: string;
  /** 0 while, or when, there is no answer. */
  status: number;
  user: string | null;
  clientRequestId: string | null;
  /** One more than the latest round that had been answered when it arrived. */
  round: number;
}

export interface Traffic {
  latencyMs: number;
  faults: Fault[];
  /** Requests that were answered with 504 and have yet to be applied, oldest first. Each gives its status. */
  delayed: Set<() => Promise<number>>;
  requests: LoggedRequest[];
  roundsAnswered: number;
}

/** One Microsoft host. */
export interface Service {
  /** Names the caller for the log, even if a fault then stops the request. */
  identify?(call: Call): Promise<string | undefined>;
  handle(call: Call): Reply | Promise<Reply>;
  word(refusal: Refusal, call: Call): Reply;
}

function takeFault(traffic: Traffic, call: Call): Fault | undefined {
  if (traffic.faults.length === 0) return undefined;
  const methods = [undefined, "*", call.method, call.headers["x-http-method"]?.toUpperCase()];
  const spellings = [call.url.href.toLowerCase(), unescape(call.url.href).toLowerCase()];
  for (const fault of traffic.faults) {
    if (!methods.includes(fault.method) || !spellings.some((url) => url.includes(fault.path))) continue;
    if (fault.skip-- > 0) continue;
    if (--fault.times === 0) traffic.faults = traffic.faults.filter((other) => other !== fault);
    return fault;
  }
  return undefined;
}

function applyLater(traffic: Traffic, service: Service, request: Call, delayMs: number | undefined): void {
  const timer = delayMs === undefined ? undefined : setTimeout(() => void apply(), delayMs).unref();
  async function apply(): Promise<number> {
    clearTimeout(timer);
    traffic.delayed.delete(apply);
    const call: Call = { ...request, onEnd: [] };
    const { status } = await answer(traffic, service, call).catch(asRefusal);
    for (const end of call.onEnd) end();
    return status;
  }
  traffic.delayed.add(apply);
}

/** Applies the delayed requests now, in the order they arrived. Gives the status that each would have had. */
export async function applyDelayed(traffic: Traffic): Promise<number[]> {
  const statuses: number[] = [];
  for (const apply of traffic.delayed) statuses.push(await apply());
  return statuses;
}

async function answer(traffic: Traffic, service: Service, call: Call, fault?: Fault): Promise<Reply> {
  if (fault === undefined) return service.handle(call);
  if (fault.effect.startsWith("applied-")) await Promise.allSettled([answer(traffic, service, call)]);
  if (fault.effect.endsWith("-applied")) applyLater(traffic, service, call, fault.delayMs);
  switch (fault.effect) {
    case "hang":
      return { status: 0, drop: "hang" };
    case "reset":
    case "applied-then-reset":
      return { status: 0, drop: "reset" };
    case "applied-then-504":
    case "504-then-applied":
      throw new Refusal(504, "The gateway timed out.");
    case "403":
      throw new Refusal(403, "Access is denied.");
    case "500":
      throw new Refusal(500, "An internal error occurred.");
    case "429":
    case "503":
    case "applied-then-503":
      throw new Refusal(fault.effect === "429" ? 429 : 503, "The server is busy.", undefined, {
        "retry-after": String(fault.retryAfter),
      });
  }
}

/** Logs a request, applies any fault and words any refusal. The items of a batch pass here too. */
export async function exchange(traffic: Traffic, service: Service, call: Call): Promise<Reply> {
  const logged: LoggedRequest = {
    method: call.method,
    url: call.url.href,
    status: 0,
    user: null,
    clientRequestId: call.headers["client-request-id"] ?? null,
    round: traffic.roundsAnswered + 1,
  };
  if (traffic.requests.push(logged) > LOGGED_REQUESTS) traffic.requests.splice(0, LOGGED_REQUESTS / 10);
  call.user = await service.identify?.(call);
  const reply = await answer(traffic, service, call, takeFault(traffic, call)).catch((error: unknown) =>
    service.word(asRefusal(error), call),
  );
  logged.status = reply.status;
  logged.user = call.user ?? null;
  return reply;
}

export function overTheNetwork(traffic: Traffic, service: Service): Handler {
  return async (call) => {
    const round = traffic.roundsAnswered + 1;
    const reply = await exchange(traffic, service, call);
    if (traffic.latencyMs > 0) await sleep(traffic.latencyMs);
    traffic.roundsAnswered = Math.max(traffic.roundsAnswered, round);
    for (const end of call.onEnd) end();
    return reply;
  };
}
