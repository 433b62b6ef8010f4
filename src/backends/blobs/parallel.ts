import { inParallel } from '../parallel.ts';

const PARALLEL_BLOBS = 8;

export function forEachBlob<T>(blobs: readonly T[], work: (blob: T) => Promise<void>): Promise<void> {
  return inParallel(blobs, PARALLEL_BLOBS, work);
}
