import type { OpenCase, PersonalData } from "../../../domain/inbox/case.ts";
import type { ToolError } from "../../../domain/tool-error.ts";
import type { Result } from "../../tool.ts";
import type { Work } from "./work.ts";

/** A validated plan: what the first five gates hand to the last four. */
export interface Decision {
  /** Everything the call asks for, done already or not. */
  readonly steps: readonly string[];
  /** What the plan comes to. It is also the answer when there is nothing left to do. */
  readonly preview: () => Result;
  readonly personalData?: Partial<PersonalData>;
  /** What must be in the ledger before the first write. */
  readonly intent?: (caseRecord: OpenCase) => OpenCase;
  readonly isQuestion?: boolean;
  /** Writes, reads back and replies. */
  readonly run: (work: Work) => Promise<Ending>;
}

export interface Ending {
  readonly report?: Result;
  /** Why the call is not `ok`, although it got as far as it may. */
  readonly toolError?: ToolError | undefined;
}
