const PARALLEL_BLOBS = 8;

/** Works on several at a time. After a failure it starts no more, and throws once the running ones have ended. */
export async function forEachBlob<T>(blobs: readonly T[], work: (blob: T) => Promise<void>): Promise<void> {
  const waiting = blobs.values();
  const failures: unknown[] = [];
  async function drain(): Promise<void> {
    for (const blob of waiting) {
      if (failures.length > 0) return;
      await work(blob).catch((error: unknown) => failures.push(error));
    }
  }
  await Promise.all(Array.from({ length: Math.min(PARALLEL_BLOBS, blobs.length) }, drain));
  if (failures.length > 0) throw failures[0];
}
