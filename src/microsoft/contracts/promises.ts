import { Interruption } from "../../../domain/tool-error.ts";

/** Starts the work at the first call, and shares its result with later ones. */
export function once<Result>(work: () => Promise<Result>): () => Promise<Result> {
  let result: Promise<Result> | undefined;
  return () => {
    result ??= work();
    return result;
  };
}

/** For steps after a write, where an outage must not hide what is already known. */
export async function unlessInterrupted<Result>(work: Promise<Result>): Promise<Result | undefined> {
  try {
    return await work;
  } catch (error) {
    if (error instanceof Interruption) return undefined;
    throw error;
  }
}
