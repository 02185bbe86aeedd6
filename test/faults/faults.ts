import { unescape } from "node:querystring";
import { type Call, Refusal, type Reply } from "../../sandbox/http/call.ts";

/** One request of a run: its shape, and how many of that shape came before it. */
export interface Point {
  shape: string;
  nth: number;
}

export interface Fault extends Point {
  effect: Effect;
}

export type Moment = "call" | "job";

/** What an effect can do beside answering. */
export interface Scene {
  carryOut: () => Promise<unknown>;
  /** Lets the request pass as if nothing had happened. */
  pass: () => Promise<Reply>;
  /** Has the request applied once the call has been answered, or once the whole job has been reported done. */
  carryOutAfter: (moment: Moment) => void;
  /** Steps the wall clock of one replica by 15 seconds: forwards, and the next time back. */
  stepClock: () => Promise<void>;
  /** Keeps the run at this request until the server has been killed. */
  awaitKill: () => Reply;
  /** Exchange keeps what it has just accepted in Drafts for longer than the server watches it. */
  slowDownExchange: () => void;
  /** Someone else stores a file under the name that this request asks for. */
  takeTheName: () => void;
}

export const SILENCE: Reply = { status: 0, drop: "hang" };
const RESET: Reply = { status: 0, drop: "reset" };

export function refuse(status: number, headers = {}): never {
  throw new Refusal(status, "The service is busy.", undefined, headers);
}

export const EFFECTS = {
  "429": async () => refuse(429, { "retry-after": "1" }),
  "503": async () => refuse(503, { "retry-after": "1" }),
  reset: async () => RESET,
  hang: async () => SILENCE,
  async "applied-then-504"({ carryOut }) {
    await carryOut();
    return refuse(504);
  },
  async "applied-then-503"({ carryOut }) {
    await carryOut();
    return refuse(503, { "retry-after": "1" });
  },
  async "504-then-applied-after-the-call"({ carryOutAfter }) {
    carryOutAfter("call");
    return refuse(504);
  },
  async "504-then-applied-after-the-job"({ carryOutAfter }) {
    carryOutAfter("job");
    return refuse(504);
  },
  async "clock-step"({ stepClock, pass }) {
    await stepClock();
    return pass();
  },
  kill: async ({ awaitKill }) => awaitKill(),
  async "applied-then-kill"({ carryOut, awaitKill }) {
    await carryOut();
    return awaitKill();
  },
  async "applied-slowly-then-504"({ carryOut, slowDownExchange }) {
    await carryOut();
    slowDownExchange();
    return refuse(504);
  },
  async "applied-slowly-then-503"({ carryOut, slowDownExchange }) {
    await carryOut();
    slowDownExchange();
    return refuse(503, { "retry-after": "1" });
  },
  async "reset-then-name-taken"({ takeTheName }) {
    takeTheName();
    return RESET;
  },
} satisfies Record<string, (scene: Scene) => Promise<Reply>>;

export type Effect = keyof typeof EFFECTS;

export const isKill = ({ effect }: Fault) => effect.endsWith("kill");
export const isLate = ({ effect }: Fault) => effect.startsWith("504-then-applied");
export const isWrite = (shape: string) => !/^GET |\/token$/.test(shape);

/** Every fault that can meet this request. */
export function faultsAt(point: Point): Fault[] {
  const effects: Effect[] = ["429", "503", "reset", "hang", "applied-then-504", "kill"];
  if (isWrite(point.shape))
    effects.push(
      "applied-then-kill",
      "applied-then-503",
      "504-then-applied-after-the-call",
      "504-then-applied-after-the-job",
      "clock-step",
    );
  if (point.shape.endsWith("/send")) effects.push("applied-slowly-then-504", "applied-slowly-then-503");
  if (point.shape.startsWith("PUT ")) effects.push("reset-then-name-taken");
  return effects.map((effect) => ({ ...point, effect }));
}

/** A request without what differs from run to run. The names that runs use differ only in their digits. */
export function shapeOf({ method, url }: Call) {
  const target = unescape(url.pathname + (url.pathname.endsWith("/token") ? "" : url.search));
  return `${method} ${target.replace(/[\w=!+-]{32,}/g, "*").replace(/\d+/g, "#")}`;
}

export const describeFaults = (faults: Fault[]) =>
  faults.map(({ effect, shape, nth }) => `${effect} at ${shape.slice(0, 160)} (${nth + 1})`).join(", and ");
