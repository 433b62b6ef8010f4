// The same reads over 10,000 packages, none of them answered from a cache.
import { setTimeout as sleep } from 'node:timers/promises';
import {
  ASSET_BYTES,
  importAll,
  pageCursors,
  readPaths,
  skillRepository,
  startBenchRegistry,
} from '../support/corpus.js';
import { startVerdaccio, verdaccioPaths } from '../support/peers.js';
import { interleave, megabytes, milliseconds, ratios, report, reportPeakMemory } from '../support/report.js';
import { fetchOk, load } from '../support/wrk.js';

const INDEXES = Array.from({ length: 10_000 }, (_, index) => index);

export async function spread({ rounds, seconds }) {
  const registry = await startBenchRegistry();
  await importAll(registry, await skillRepository(INDEXES.length, ASSET_BYTES));
  const verdaccio = await startVerdaccio(INDEXES.length, ASSET_BYTES);
  const [ours, theirs] = [readPaths(INDEXES, await pageCursors(registry.anonymous)), verdaccioPaths(INDEXES)];

  for (const read of Object.keys(ours)) {
    const measures = (duration) => ({
      registry: () => load(registry.url, ours[read], duration),
      // Its search takes longer than a round of wrk, so one request is timed instead.
      verdaccio: async () =>
        read === 'list'
          ? 1_000 / (await milliseconds(() => fetchOk(verdaccio + theirs.list[0])))
          : load(verdaccio, theirs[read], duration),
    });
    await interleave(1, measures(2));
    const rates = await interleave(rounds, measures(seconds));
    for (const [server, values] of Object.entries(rates)) report(`${read}: ${server}`, values, 'req/s');
    report(`${read}: against Verdaccio`, ratios(rates.registry, rates.verdaccio), '×', { atLeast: 3 });
  }
  reportPeakMemory(megabytes(registry.pid, 'VmHWM'));
  await registry.restart();
  await sleep(2_000);
  report('memory when idle, after a start', [megabytes(registry.pid, 'VmRSS')], 'MB', { atMost: 150 });
}
