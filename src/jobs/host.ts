import type { Gate } from "../server/gate/dispatcher.ts";
import type { Runtime } from "../server/runtime.ts";

/** The process that runs are started from, and that their calls come back to. */
export interface Host {
  readonly runtime: Runtime;
  /** The inbox endpoint's. */
  readonly gate: Gate;
  readonly url: string;
}
