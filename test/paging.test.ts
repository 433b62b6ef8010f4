import fc from 'fast-check';
import { beforeAll, describe, expect, test } from 'vitest';
import { makeRepository, skillMd } from './support/git.ts';
import { DATABASES, startRegistry } from './support/registry.ts';

const SKILLS = Object.fromEntries(
  Array.from({ length: 16 }, (_, n) => [`s${n + 10}/SKILL.md`, skillMd(`s${n + 10}`)]),
);

/** Between two pages: how many to add, which to yank, and the next page's size. */
const steps = fc.array(
  fc.record({
    inserts: fc.nat(2),
    yanks: fc.array(fc.nat(), { maxLength: 2 }),
    limit: fc.integer({ min: 1, max: 4 }),
  }),
  { minLength: 1, maxLength: 5 },
);

/** Pages through while the rows change. What was there throughout must come once, newest first. */
async function checkPaging(plan, { initial, insert, yank, page }) {
  const everything = [...initial];
  const yanked = new Set();
  const seen = [];
  let cursor;
  for (let turn = 0; cursor !== null; turn++) {
    const { inserts, yanks, limit } = plan[turn % plan.length];
    const { rows, next } = await page({ limit, cursor });
    expect(rows.filter((row) => yanked.has(row))).toEqual([]);
    seen.push(...rows);
    cursor = next;
    if (turn >= plan.length) continue;
    for (let count = 0; count < inserts; count++) everything.push(...(await insert()));
    for (const target of yanks.map((index) => everything[index % everything.length])) {
      await yank(target);
      yanked.add(target);
    }
  }
  expect(seen).toEqual(initial.filter((row) => !yanked.has(row) || seen.includes(row)).reverse());
}

describe.each(DATABASES)('on %s', (database) => {
  let registry;
  let namespaces = 0;
  const repository = makeRepository(SKILLS);
  const freshItems = async () =>
    (await registry.import(repository, { namespace: `n${++namespaces}`, publish: false })).items;

  beforeAll(async () => void (registry = await startRegistry({ database })));

  test('packages neither repeat nor get skipped under inserts and yanks', async () => {
    const property = fc.asyncProperty(steps, async (plan) => {
      const waiting = await freshItems();
      const publish = async (count) =>
        (
          await registry.admin.admin('publishBatch', {
            sourceItemIds: waiting.splice(0, count).map(({ id }) => id),
          })
        ).map((result) => result.package);
      await checkPaging(plan, {
        initial: await publish(10),
        insert: () => publish(1),
        yank: (name) => registry.act('yank', `${name}@1.0.0`),
        page: async (query) => {
          const { data, meta } = await registry.anonymous.list({ namespace: `n${namespaces}`, ...query });
          return { rows: data.map(({ name }) => name), next: meta.nextCursor };
        },
      });
    });
    await fc.assert(property, { seed: 7, numRuns: 8 });
  });

  test('versions neither repeat nor get skipped under inserts and yanks', async () => {
    const property = fc.asyncProperty(steps, async (plan) => {
      const [item] = await freshItems();
      let patch = 100;
      const insert = async () => [
        (await registry.admin.admin('publish', { sourceItemId: item.id, version: `1.0.${patch--}` })).version,
      ];
      const initial = [];
      while (initial.length < 7) initial.push(...(await insert()));
      await checkPaging(plan, {
        initial,
        insert,
        yank: (version) => registry.act('yank', `${item.package}@${version}`),
        page: async (query) => {
          const { data, meta } = await registry.anonymous.versions({ package: item.package, ...query });
          return { rows: data.map(({ version }) => version), next: meta.nextCursor };
        },
      });
    });
    await fc.assert(property, { seed: 11, numRuns: 4 });
  });

  test('a cursor works only unchanged, for its own action and filters, and outlives a restart', async () => {
    await registry.import(repository, { namespace: 'bound' });
    const query = { namespace: 'bound', limit: 2 };
    const cursor = (await registry.read('list', query)).json.meta.nextCursor;
    const flipped = (cursor[0] === 'A' ? 'B' : 'A') + cursor.slice(1);
    const misuses = [
      registry.read('list', { ...query, cursor: flipped }),
      registry.read('list', { ...query, cursor: `${cursor}.` }),
      registry.read('list', { ...query, cursor, q: 'helps' }),
      registry.read('list', { cursor }),
      registry.read('versions', { package: 'bound/s10', cursor }),
    ];
    for (const misuse of await Promise.all(misuses))
      expect(misuse).toMatchObject({ status: 400, code: 'INVALID_CURSOR' });
    await registry.restart();
    expect((await registry.read('list', { ...query, cursor, limit: 100 })).data).toHaveLength(14);
  });
});
