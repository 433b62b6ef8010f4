import { LRUCache } from 'lru-cache';
import type { Counters, Lease, RateWindow, WindowUse } from './counters.ts';

/** Past this many keys, the one that has been quiet longest starts afresh. */
const MAX_KEYS = 50_000;

interface OpenWindow {
  used: number;
  endsAt: number;
}

interface Place {
  expiresAt: number;
}

/** Counters within this process. */
export function localCounters(): Counters {
  const windowsByKey = new LRUCache<string, OpenWindow[]>({ max: MAX_KEYS });
  const placesByPool = new Map<string, Set<Place>>();

  function hit(key: string, windows: readonly RateWindow[]): WindowUse[] {
    // Whole milliseconds, so that a window never seems a fraction longer than it is.
    const now = Math.floor(performance.now());
    const before = windowsByKey.get(key);
    let refused = false;
    const after = windows.map(({ requests, seconds }, index): OpenWindow => {
      const last = before?.[index];
      const open = last && last.endsAt > now ? last : { used: 0, endsAt: now + seconds * 1000 };
      refused ||= open.used >= requests;
      return { used: open.used + 1, endsAt: open.endsAt };
    });
    if (!refused) windowsByKey.set(key, after);
    return after.map(({ used, endsAt }) => ({ used, resetsInMs: endsAt - now }));
  }

  function isFull(key: string, size: number): boolean {
    const places = placesByPool.get(key) ?? new Set();
    if (places.size < size) return false;
    for (const place of places) if (place.expiresAt <= performance.now()) places.delete(place);
    return places.size >= size;
  }

  function lease(keys: string[], ttlMs: number): Lease {
    const place = { expiresAt: performance.now() + ttlMs };
    for (const key of keys) placesByPool.set(key, (placesByPool.get(key) ?? new Set<Place>()).add(place));
    return {
      extend() {
        if (place.expiresAt > performance.now()) place.expiresAt = performance.now() + ttlMs;
        return Promise.resolve();
      },
      release() {
        for (const key of keys) {
          const places = placesByPool.get(key);
          places?.delete(place);
          if (places?.size === 0) placesByPool.delete(key);
        }
        return Promise.resolve();
      },
    };
  }

  return {
    shared: false,
    hit: (key, windows) => Promise.resolve(hit(key, windows)),
    tryLease(pools, ttlMs) {
      if (pools.some(({ key, size }) => isFull(key, size))) return Promise.resolve(undefined);
      const keys = pools.map(({ key }) => key);
      return Promise.resolve(lease(keys, ttlMs));
    },
    check: () => Promise.resolve(),
    close: () => Promise.resolve(),
  };
}
