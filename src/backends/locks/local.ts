import type { Lock, Locks } from './locks.ts';

/** Locks within this process. */
export function localLocks(): Locks {
  const holders = new Map<string, { expiresAt: number }>();

  function tryAcquire(name: string, ttlMs: number): Lock | undefined {
    if ((holders.get(name)?.expiresAt ?? 0) > performance.now()) return undefined;
    const holder = { expiresAt: performance.now() + ttlMs };
    holders.set(name, holder);
    return {
      extend() {
        if (holder.expiresAt > performance.now()) holder.expiresAt = performance.now() + ttlMs;
        return Promise.resolve();
      },
      release() {
        if (holders.get(name) === holder) holders.delete(name);
        return Promise.resolve();
      },
    };
  }

  return {
    shared: false,
    tryAcquire: (name, ttlMs) => Promise.resolve(tryAcquire(name, ttlMs)),
    breakLock: (name) => Promise.resolve(void holders.delete(name)),
    check: () => Promise.resolve(),
    close: () => Promise.resolve(),
  };
}
