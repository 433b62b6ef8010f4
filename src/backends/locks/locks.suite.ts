import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';

const LONG = 600_000;

/** `open` gives two handles on the same locks, as two replicas would have. */
export function locksSuite(open) {
  test('one of many racing callers gets a lock, and other names stay free', async () => {
    const handles = open();
    const name = randomUUID();
    const tries = await Promise.all([0, 1, 0, 1, 0, 1].map((which) => handles[which].tryAcquire(name, LONG)));
    expect(tries.filter(Boolean)).toHaveLength(1);
    expect(await handles[0].tryAcquire(`${name}-other`, LONG)).toBeDefined();
  });

  test('a released lock is free, and releasing it again leaves the next holder alone', async () => {
    const [first, second] = open();
    const name = randomUUID();
    const lock = await first.tryAcquire(name, LONG);
    await lock.release();
    expect(await second.tryAcquire(name, LONG)).toBeDefined();
    await lock.release();
    expect(await first.tryAcquire(name, LONG)).toBeUndefined();
  });

  test('an expired lock is free, and its old holder can neither revive nor shorten it', async () => {
    const [first, second] = open();
    const name = randomUUID();
    const expired = await first.tryAcquire(name, 20);
    await sleep(40);
    await expired.extend();
    expect(await second.tryAcquire(name, LONG)).toBeDefined();
    await expired.extend();
    await sleep(40);
    expect(await first.tryAcquire(name, LONG)).toBeUndefined();
  });

  test('a lock that is extended outlives its time', async () => {
    const [first, second] = open();
    const name = randomUUID();
    const lock = await first.tryAcquire(name, 1_500);
    for (let step = 0; step < 16; step++) await sleep(100).then(lock.extend);
    expect(await second.tryAcquire(name, LONG)).toBeUndefined();
  });

  test('a broken lock is free', async () => {
    const [first, second] = open();
    const name = randomUUID();
    await first.tryAcquire(name, LONG);
    await second.breakLock(name);
    expect(await second.tryAcquire(name, LONG)).toBeDefined();
  });
}
