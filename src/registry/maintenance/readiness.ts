import type { Backend } from '../../backends/backend.ts';
import { RegistryError } from '../../formats/api/errors.ts';
import type { Readiness } from '../../formats/api/session-actions.ts';
import type { Registry } from '../registry.ts';

function unsharedBackends({ database, counters, locks, store }: Registry): string[] {
  const needs: [Backend, string][] = [
    [database, 'a shared database (SKILL_REGISTRY_DATABASE_URL)'],
    [counters, 'a shared rate-limit store (SKILL_REGISTRY_RATE_LIMIT_STORE=redis)'],
    [locks, 'shared locks (LOCK_ADAPTER_DEFAULT=redis)'],
    [store, 'shared artifact storage (SKILL_REGISTRY_STORAGE_URL, or SKILL_REGISTRY_STORAGE_SHARED=true)'],
  ];
  return needs.filter(([backend]) => !backend.shared).map(([, need]) => need);
}

export function isTopologyReady(registry: Registry): boolean {
  return !registry.distributed || unsharedBackends(registry).length === 0;
}

/** Replicas that each keep a backend to themselves would give wrong answers, so they give none. */
export function assertTopologyReady(registry: Registry): void {
  if (isTopologyReady(registry)) return;
  throw new RegistryError(
    'REGISTRY_TOPOLOGY_UNREADY',
    'The registry runs as replicas, but a backend is not shared.',
    {
      hint: 'skillRegistryHealth:readiness names what is missing.',
    },
  );
}

export async function checkReadiness(registry: Registry): Promise<Readiness> {
  const { database, store, counters, locks, distributed } = registry;
  const backends: Backend[] = [database, store, counters, locks];
  const results = await Promise.allSettled(backends.map((backend) => backend.check()));
  const down = backends.filter((_, index) => results[index]?.status === 'rejected');
  const health = (backend: Backend): 'ready' | 'unavailable' =>
    down.includes(backend) ? 'unavailable' : 'ready';
  const scope = (backend: Backend): 'shared' | 'process-local' =>
    backend.shared ? 'shared' : 'process-local';

  const unshared = unsharedBackends(registry);
  const ready = down.length === 0 && isTopologyReady(registry);
  const whenReady = unshared.length > 0 ? 'degraded' : 'ready';
  const whenRequired = counters.shared ? 'ready' : 'missing';
  return {
    ready,
    status: ready ? whenReady : 'unready',
    checks: {
      database: health(database),
      artifactStorage: health(store),
      rateLimiter: health(counters),
      databaseScope: scope(database),
      artifactStorageScope: scope(store),
      operationLocks: down.includes(locks) ? 'unavailable' : scope(locks),
      rateLimitScope: scope(counters),
      distributedRateLimit: distributed ? whenRequired : 'not-required',
      signing: registry.keys.currentId === null ? 'disabled' : 'enabled',
    },
    missing: distributed ? unshared : [],
  };
}
