import { inBatches } from '../../backends/batches.ts';
import type { AdminValues, BatchResult, PublishedVersion } from '../../formats/api/admin-actions.ts';
import { outcomeOf, RegistryError } from '../../formats/api/errors.ts';
import { authorizeSomewhere, type Actor } from '../access/actor.ts';
import { groupBy } from '../batches.ts';
import { assertTopologyReady } from '../maintenance/readiness.ts';
import type { Registry } from '../registry.ts';
import { authorizeItem, findSource, selectItems, soundItem, type Item } from '../sources/find.ts';
import { withSourceLock } from '../sources/source-lock.ts';
import type { PublishRequest } from './plan.ts';
import { releaseItems, type Outcomes, type Wanted } from './release.ts';

async function publishAll(
  registry: Registry,
  actor: Actor,
  requests: PublishRequest[],
): Promise<(PublishedVersion | RegistryError)[]> {
  authorizeSomewhere(actor, 'publish');
  assertTopologyReady(registry);
  const { sql } = registry.database;
  const distinct = new Map(requests.map((request) => [request.sourceItemId, request]));
  const items = new Map<number, Item>();
  for (const ids of inBatches([...distinct.keys()])) {
    for (const item of await selectItems(sql).where('sourceItems.id', 'in', ids).execute())
      items.set(item.id, item);
  }

  const outcomes: Outcomes = new Map();
  const wanted: Wanted[] = [];
  for (const [id, request] of distinct) {
    const item = await outcomeOf(() => soundItem(authorizeItem(actor, 'publish', items.get(id))));
    if (item instanceof RegistryError) outcomes.set(id, item);
    else wanted.push({ request, item });
  }

  for (const [sourceId, group] of groupBy(wanted, ({ item }) => item.sourceId)) {
    try {
      await withSourceLock(registry, sourceId, async (lock) => {
        const source = await findSource(sql, actor, 'publish', sourceId);
        await releaseItems({ registry, actor, source, lock, outcomes }, group);
      });
    } catch (error) {
      if (!(error instanceof RegistryError) || error.status === 503) throw error;
      for (const { item } of group) if (!outcomes.has(item.id)) outcomes.set(item.id, error);
    }
  }
  return requests.flatMap(({ sourceItemId }) => outcomes.get(sourceItemId) ?? []);
}

export async function publishItem(
  registry: Registry,
  actor: Actor,
  request: PublishRequest,
): Promise<PublishedVersion> {
  const [outcome] = (await publishAll(registry, actor, [request])) as [PublishedVersion | RegistryError];
  if (outcome instanceof RegistryError) throw outcome;
  return outcome;
}

export async function publishBatch(
  registry: Registry,
  actor: Actor,
  { sourceItemIds, channel }: AdminValues<'publishBatch'>,
): Promise<BatchResult[]> {
  const outcomes = await publishAll(
    registry,
    actor,
    sourceItemIds.map((sourceItemId) => ({ sourceItemId, channel })),
  );
  return outcomes.map((outcome, index) => {
    const sourceItemId = String(sourceItemIds[index]);
    return outcome instanceof RegistryError
      ? { sourceItemId, status: 'failed', error: outcome.toJSON() }
      : { sourceItemId, status: 'published', ...outcome };
  });
}
