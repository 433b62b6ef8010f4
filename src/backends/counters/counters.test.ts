import { beforeAll, describe, expect, test } from 'vitest';
import { has, OUTAGES, startRedis } from '../../../test/support/services.ts';
import { afterFile } from '../../../test/support/temp.ts';
import { countersSuite } from './counters.suite.ts';
import { localCounters } from './local.ts';
import { redisCounters } from './redis.ts';

describe('local counters', () => {
  const counters = localCounters();
  countersSuite(() => [counters, counters]);
});

describe.skipIf(!has.redis)('Redis counters', () => {
  let redis, handles;
  beforeAll(async () => {
    redis = await startRedis();
    handles = [redisCounters(redis.url), redisCounters(redis.url)];
    for (const counters of handles) afterFile(counters.close);
  });

  countersSuite(() => handles);

  test.each(OUTAGES)(
    'while Redis is $state calls fail, and afterwards no lease has leaked',
    async (outage) => {
      const [counters] = handles;
      const unavailable = { code: 'RATE_LIMITER_UNAVAILABLE' };
      const pools = [{ key: outage.state, size: 2 }];
      const lease = await counters.tryLease(pools, 600_000);
      await outage.begin(redis);
      await Promise.all([
        expect(counters.hit('key', [{ requests: 1, seconds: 1 }])).rejects.toMatchObject(unavailable),
        expect(counters.tryLease(pools, 600_000)).rejects.toMatchObject(unavailable),
        lease.release(),
      ]);
      await outage.end(redis);
      const onlyIfEmpty = [{ key: outage.state, size: 1 }];
      await expect.poll(() => counters.tryLease(onlyIfEmpty, 600_000), { timeout: 30_000 }).toBeDefined();
    },
  );
});
