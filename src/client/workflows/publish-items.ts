import type { BatchResult } from '../../formats/api/admin-actions.ts';
import { RegistryError } from '../../formats/api/errors.ts';
import type { RegistryClient } from '../client.ts';
import type { OnProgress } from './progress.ts';
import { BUSY_CODES, whenFree } from './waiting.ts';

/** Enough requests to move a progress bar, and few enough that each pays for its set-up. */
const CHUNKS = 5;
const SMALLEST_CHUNK = 250;

/** Publishes items, waiting where their source is busy. Gives each item's result by its id. */
export async function publishItems(
  client: RegistryClient,
  itemIds: readonly string[],
  { channel, onProgress }: { channel?: string; onProgress?: OnProgress } = {},
): Promise<Map<string, BatchResult>> {
  const results = new Map<string, BatchResult>();
  const size = Math.max(SMALLEST_CHUNK, Math.ceil(itemIds.length / CHUNKS));
  const publishRest = async (chunk: string[]): Promise<void> => {
    const sourceItemIds = chunk.filter((id) => !results.has(id));
    let busy: RegistryError | undefined;
    for (const result of await client.admin('publishBatch', { sourceItemIds, channel })) {
      if (result.status === 'failed' && BUSY_CODES.some((code) => code === result.error.code)) {
        busy = RegistryError.from(result.error);
      } else results.set(result.sourceItemId, result);
    }
    if (busy) throw busy;
  };
  for (let done = 0; done < itemIds.length; done += size) {
    onProgress?.({ step: 'publish', done, total: itemIds.length });
    await whenFree(() => publishRest(itemIds.slice(done, done + size)), onProgress);
  }
  if (itemIds.length > 0) onProgress?.({ step: 'publish', done: itemIds.length, total: itemIds.length });
  return results;
}
