/** Like `Promise.all`, but a failure waits for the other writes, so that none is cut off when the call ends. */
export async function allFinished<T>(work: readonly Promise<T>[]): Promise<T[]> {
  await Promise.allSettled(work);
  return Promise.all(work);
}

/** Runs `work` once for each key. Later callers with the same key share the first result. */
export function oncePerKey<Result>(): (key: string, work: () => Promise<Result>) => Promise<Result> {
  const results = new Map<string, Promise<Result>>();
  return (key, work) => {
    const result = results.get(key) ?? work();
    results.set(key, result);
    return result;
  };
}
