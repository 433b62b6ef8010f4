import { beforeAll, describe, expect, test } from 'vitest';
import { has, OUTAGES, startRedis } from '../../../test/support/services.ts';
import { afterFile } from '../../../test/support/temp.ts';
import { localLocks } from './local.ts';
import { locksSuite } from './locks.suite.ts';
import { redisLocks } from './redis.ts';

describe('local locks', () => {
  const locks = localLocks();
  locksSuite(() => [locks, locks]);
});

describe.skipIf(!has.redis)('Redis locks', () => {
  let redis, handles;
  beforeAll(async () => {
    redis = await startRedis();
    handles = [redisLocks(redis.url), redisLocks(redis.url)];
    for (const locks of handles) afterFile(locks.close);
  });

  locksSuite(() => handles);

  test.each(OUTAGES)(
    'while Redis is $state calls fail, and afterwards no lock is left held',
    async (outage) => {
      const [locks] = handles;
      const [held, attempted] = [`held-${outage.state}`, `attempted-${outage.state}`];
      const lock = await locks.tryAcquire(held, 600_000);
      await outage.begin(redis);
      await Promise.all([
        expect(locks.tryAcquire(attempted, 600_000)).rejects.toMatchObject({ code: 'LOCKS_UNAVAILABLE' }),
        expect(locks.check()).rejects.toMatchObject({ code: 'LOCKS_UNAVAILABLE' }),
        lock.extend(),
        lock.release(),
      ]);
      await outage.end(redis);
      for (const name of [held, attempted]) {
        await expect.poll(() => locks.tryAcquire(name, 600_000), { timeout: 30_000 }).toBeDefined();
      }
    },
  );
});
