import type { Lock } from '../../backends/locks/locks.ts';
import { RegistryError } from '../../formats/api/errors.ts';
import type { Registry } from '../registry.ts';

export function sourceLockName(sourceId: number): string {
  return `source:${sourceId}`;
}

/** For publish, resolve, update and delete. Nobody waits for the lock: a sync can hold it for minutes. */
export async function withSourceLock<T>(
  { locks, config }: Registry,
  sourceId: number,
  work: (lock: Lock) => Promise<T>,
): Promise<T> {
  const lock = await locks.tryAcquire(sourceLockName(sourceId), config.PUBLISH_LOCK_TTL_MS);
  if (!lock) {
    throw new RegistryError('REGISTRY_OPERATION_BUSY', 'The source is being synced, published or changed.', {
      hint: 'Try again when that has finished.',
    });
  }
  try {
    return await work(lock);
  } finally {
    await lock.release();
  }
}
