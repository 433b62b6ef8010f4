import { RegistryError } from '../../formats/api/errors.ts';
import type { RecordOf } from '../../formats/api/records.ts';
import type { RegistryClient } from '../client.ts';
import type { OnProgress } from './progress.ts';
import { growingPause } from './waiting.ts';

export type SyncRun = RecordOf<'skillRegistrySyncRuns'>;

/** Waits for a run to end. A failed run throws the error on its record. */
export async function followRun(
  client: RegistryClient,
  runId: string,
  onProgress?: OnProgress,
): Promise<SyncRun> {
  const pause = growingPause();
  for (;;) {
    const run = await client.records('skillRegistrySyncRuns').get(runId);
    if (run.status === 'failed') {
      throw RegistryError.from({
        code: run.errorCode ?? 'INTERNAL_ERROR',
        message: run.errorMessage ?? `Sync run ${run.id} failed.`,
      });
    }
    const step = run.discoveredCount > 0 ? 'scan' : 'fetch';
    onProgress?.({ step, done: run.processedCount, total: run.discoveredCount });
    if (run.status !== 'running') return run;
    await pause();
  }
}

/** Syncs a source and waits for the run. A busy source is an error; see `whenFree`. */
export async function syncSource(
  client: RegistryClient,
  sourceId: string,
  onProgress?: OnProgress,
): Promise<SyncRun> {
  const { runId } = await client.admin('sync', { sourceId, wait: false });
  return followRun(client, runId, onProgress);
}
