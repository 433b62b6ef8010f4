// Ten minutes of cached and uncached reads, to see whether memory stays flat.
import {
  ASSET_BYTES,
  importAll,
  pageCursors,
  readPaths,
  skillRepository,
  startBenchRegistry,
} from '../support/corpus.js';
import { megabytes, report, reportPeakMemory } from '../support/report.js';
import { load } from '../support/wrk.js';

const MINUTES = 10;
const INDEXES = Array.from({ length: 1_000 }, (_, index) => index);

export async function soak() {
  const registry = await startBenchRegistry();
  await importAll(registry, await skillRepository(INDEXES.length, ASSET_BYTES));
  const uncached = Object.values(readPaths(INDEXES, await pageCursors(registry.anonymous))).flat();
  for (let minute = 1; minute <= MINUTES; minute++) {
    const rates = await Promise.all(
      [uncached, readPaths([0]).download].map((paths) => load(registry.url, paths, 60, 8)),
    );
    report(
      `memory after minute ${minute}`,
      [rates.some(Number.isNaN) ? NaN : megabytes(registry.pid, 'VmRSS')],
      'MB',
    );
  }
  reportPeakMemory(megabytes(registry.pid, 'VmHWM'));
}
