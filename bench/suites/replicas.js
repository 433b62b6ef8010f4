// Two replicas on PostgreSQL and Redis, loaded at once. There is no target.
import { startRedis } from '../../test/support/services.ts';
import { tempDir } from '../../test/support/temp.ts';
import { ASSET_BYTES, importAll, readPaths, skillRepository, startBenchRegistry } from '../support/corpus.js';
import { interleave, milliseconds, report } from '../support/report.js';
import { load } from '../support/wrk.js';

const CONNECTIONS_EACH = 8;

export async function replicas({ rounds, seconds }) {
  const shared = {
    REDIS_URL: (await startRedis()).url,
    RATE_LIMIT_STORE: 'redis',
    STORAGE_PATH: tempDir(),
    STORAGE_SHARED: 'true',
    REQUIRE_DISTRIBUTED_BACKENDS: 'true',
  };
  const env = { LOCK_ADAPTER_DEFAULT: 'redis' };
  const first = await startBenchRegistry({ database: 'postgres', settings: shared, env });
  const second = await startBenchRegistry({
    settings: { ...shared, DATABASE_URL: first.settings.DATABASE_URL },
    env,
  });
  await importAll(first, await skillRepository(20, ASSET_BYTES));

  for (const [read, paths] of Object.entries(readPaths([0]))) {
    const both = async () =>
      (
        await Promise.all([first, second].map(({ url }) => load(url, paths, seconds, CONNECTIONS_EACH)))
      ).reduce((a, b) => a + b);
    await both();
    report(`${read}: both together`, (await interleave(rounds, { both })).both, 'req/s');
  }
  const repository = await skillRepository(1_000);
  report(
    'import of 1,000 skills',
    [1e6 / (await milliseconds(() => importAll(first, repository, 'many')))],
    'packages/s',
  );
}
