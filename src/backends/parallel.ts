/** Works on several at a time. After a failure it starts no more, and throws once the running ones have ended. */
export async function inParallel<T>(
  items: readonly T[],
  concurrency: number,
  work: (item: T) => Promise<void>,
): Promise<void> {
  const waiting = items.values();
  const failures: unknown[] = [];
  async function drain(): Promise<void> {
    for (const item of waiting) {
      if (failures.length > 0) return;
      await work(item).catch((error: unknown) => failures.push(error));
    }
  }
  await Promise.all(Array.from({ length: Math.min(concurrency, items.length) }, drain));
  if (failures.length > 0) throw failures[0];
}
