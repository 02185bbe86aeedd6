import { INBOX_AGENT } from "../../../domain/runs/run.ts";
import type { Config } from "../../config/schema.ts";

export interface Agent {
  readonly instructions?: string | undefined;
  readonly model?: string | undefined;
  readonly reasoning?: string | undefined;
}

/** `undefined` for one that has been disabled or removed. */
export function agentNamed({ automation }: Config, name: string): Agent | undefined {
  if (name === INBOX_AGENT) return automation.harness;
  const agent = automation.agents.get(name);
  return agent?.enabled ? agent : undefined;
}
