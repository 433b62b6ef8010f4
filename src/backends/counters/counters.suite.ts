import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';

const LONG = 600_000;
const pool = (size) => ({ key: randomUUID(), size });
const used = (uses) => uses.map((use) => use.used);

/** `open` gives two handles on the same counters, as two replicas would have. */
export function countersSuite(open) {
  test('a window begins with its first request, and keys count apart', async () => {
    const [first, second] = open();
    const key = randomUUID();
    const windows = [{ requests: 5, seconds: 600 }];
    expect(await first.hit(key, windows)).toEqual([{ used: 1, resetsInMs: 600_000 }]);
    await sleep(10);
    const [use] = await second.hit(key, windows);
    expect(use.used).toBe(2);
    expect(use.resetsInMs).toBeLessThan(600_000);
    expect(used(await first.hit(randomUUID(), windows))).toEqual([1]);
  });

  test('racing requests are admitted exactly up to the limit', async () => {
    const handles = open();
    const key = randomUUID();
    const hits = Array.from({ length: 50 }, (_, n) =>
      handles[n % 2].hit(key, [{ requests: 20, seconds: 600 }]),
    );
    expect((await Promise.all(hits)).filter(([use]) => use.used <= 20)).toHaveLength(20);
  });

  test('a refused request is kept in no window, so waiting for the reset is enough', async () => {
    const [counters] = open();
    const key = randomUUID();
    const windows = [
      { requests: 1, seconds: 1 },
      { requests: 2, seconds: 600 },
    ];
    const hits = await Promise.all([1, 2, 3].map(() => counters.hit(key, windows)));
    expect(hits.map(used)).toEqual([
      [1, 1],
      [2, 2],
      [2, 2],
    ]);
    await sleep(hits[2][0].resetsInMs + 20);
    expect(used(await counters.hit(key, windows))).toEqual([1, 2]);
  });

  test('a lease takes a place in every pool or in none', async () => {
    const [first, second] = open();
    const [wide, narrow] = [pool(2), pool(1)];
    expect(await first.tryLease([wide, narrow], LONG)).toBeDefined();
    expect(await second.tryLease([wide, narrow], LONG)).toBeUndefined();
    expect(await second.tryLease([wide], LONG)).toBeDefined();
    expect(await first.tryLease([wide], LONG)).toBeUndefined();
  });

  test('releasing twice frees one place, and a released lease cannot be extended', async () => {
    const [first, second] = open();
    const pools = [pool(2)];
    const lease = await first.tryLease(pools, LONG);
    await first.tryLease(pools, LONG);
    await lease.release();
    await lease.release();
    await lease.extend();
    expect(await second.tryLease(pools, LONG)).toBeDefined();
    expect(await second.tryLease(pools, LONG)).toBeUndefined();
  });

  test('a lease that nobody releases expires, and takes no longer one with it', async () => {
    const [first, second] = open();
    const pools = [pool(2)];
    await first.tryLease(pools, LONG);
    await first.tryLease(pools, 20);
    await sleep(40);
    expect(await second.tryLease(pools, LONG)).toBeDefined();
    expect(await second.tryLease(pools, LONG)).toBeUndefined();
  });

  test('a lease that is extended outlives its time', async () => {
    const [first, second] = open();
    const pools = [pool(1)];
    const lease = await first.tryLease(pools, 1_500);
    for (let step = 0; step < 16; step++) await sleep(100).then(lease.extend);
    expect(await second.tryLease(pools, LONG)).toBeUndefined();
  });
}
