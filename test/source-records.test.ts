import { beforeAll, describe, expect, test } from 'vitest';
import { makeRepository, skillMd } from './support/git.ts';
import { DATABASES, startRegistry } from './support/registry.ts';

describe.each(DATABASES)('on %s', (database) => {
  let registry, sources, items;
  let count = 0;
  const post = (path, body) => registry.http(`/api/${path}`, { token: registry.adminToken, body });
  const get = (path) => registry.http(`/api/${path}`, { token: registry.adminToken });
  const gitSource = (changes) => ({
    name: `source ${++count}`,
    namespace: 'acme',
    providerType: 'git-manager',
    providerConfig: { repositoryId: 9999, ref: 'main' },
    ...changes,
  });

  async function sourceOf(files, namespace) {
    const repository = await registry.admin
      .records('gitRepositories')
      .create({ url: makeRepository(files).url, registryExportEnabled: true });
    return (await sources.create(gitSource({ namespace, providerConfig: { repositoryId: repository.id } })))
      .id;
  }

  beforeAll(async () => {
    registry = await startRegistry({ database });
    sources = registry.admin.records('skillRegistrySources');
    items = registry.admin.records('skillRegistrySourceItems');
  });

  test.each([
    ['status', { status: 'ready' }],
    ['registryExportEnabled', { registryExportEnabled: true }],
    ['providerConfig.token', { providerConfig: { repositoryId: 1, token: 'x' } }],
    ['providerConfig.skillDefinitionIds', { providerConfig: { repositoryId: 1, skillDefinitionIds: [1] } }],
    ['providerConfig.ref', { providerConfig: { repositoryId: 1, ref: '--upload-pack=x' } }],
    ['providerConfig.rootPath', { providerConfig: { repositoryId: 1, rootPath: 'a/../..' } }],
    ['namespace', { namespace: 'api' }],
    ['name', { name: 'n'.repeat(121) }],
    ['syncIntervalMinutes', { syncPolicy: 'interval' }],
    ['syncIntervalMinutes', { syncPolicy: 'interval', syncIntervalMinutes: 1441 }],
  ])('a bad %s is refused by name, on create and on update, and changes nothing', async (field, changes) => {
    const stored = await sources.create(gitSource());
    const before = await sources.all();
    for (const answer of [
      await post('skillRegistrySources:create', gitSource(changes)),
      await post(`skillRegistrySources:update?filterByTk=${stored.id}`, changes),
    ]) {
      expect(answer).toMatchObject({
        status: 422,
        json: { errors: [{ code: 'INVALID_MANIFEST', message: expect.stringContaining(field) }] },
      });
    }
    expect(await sources.all()).toEqual(before);
  });

  test('an update is laid over what is stored, and the outcome checked as new', async () => {
    const { id, name } = await sources.create(
      gitSource({ syncPolicy: 'interval', syncIntervalMinutes: 600, enabled: false }),
    );
    const { data } = await post('skillRegistrySources:update', {
      filterByTk: Number(id),
      values: { providerConfig: { rootPath: './skills/' } },
    });
    expect(data).toMatchObject({
      name,
      syncIntervalMinutes: 600,
      providerConfig: { repositoryId: '9999', ref: 'main', rootPath: 'skills' },
    });
    await expect(sources.update(id, { syncIntervalMinutes: null })).rejects.toMatchObject({
      code: 'INVALID_MANIFEST',
    });
    await expect(sources.create(gitSource({ name }))).rejects.toMatchObject({ code: 'ALREADY_EXISTS' });
    await expect(registry.admin.admin('sync', { sourceId: id })).rejects.toMatchObject({
      code: 'SOURCE_DISABLED',
    });
  });

  test('a failed run answers with its error, is recorded, and can be retried', async () => {
    const { id } = await sources.create(gitSource());
    await expect(registry.admin.admin('sync', { sourceId: id })).rejects.toMatchObject({
      code: 'SOURCE_EXPORT_NOT_GRANTED',
      status: 403,
    });
    expect(await sources.get(id)).toMatchObject({
      status: 'error',
      lastErrorCode: 'SOURCE_EXPORT_NOT_GRANTED',
    });
    const runs = registry.admin.records('skillRegistrySyncRuns');
    const [failed] = await runs.all({ sourceId: id, status: 'failed' });

    const { url } = makeRepository({ 'SKILL.md': skillMd('retried') });
    const repository = await registry.admin
      .records('gitRepositories')
      .create({ url, registryExportEnabled: true });
    await sources.update(id, { providerConfig: { repositoryId: repository.id } });
    const { runId } = await registry.admin.admin('retry', { syncRunId: failed.id });
    expect(await runs.get(runId)).toMatchObject({
      status: 'succeeded',
      triggerType: 'retry',
      discoveredCount: 1,
      changedCount: 1,
    });
    expect(await sources.get(id)).toMatchObject({ status: 'ready', lastErrorCode: null });
  });

  test('discover tells what a sync would find, and changes nothing', async () => {
    const sourceId = await sourceOf(
      {
        'a/SKILL.md': skillMd('same'),
        'b/SKILL.md': skillMd('same'),
        'c/SKILL.md': skillMd('c'),
        'c/out': { link: '../../x' },
      },
      'look',
    );
    const { candidates } = await registry.admin.admin('discover', { sourceId });
    expect(candidates.map(({ externalKey, status }) => `${externalKey} ${status}`)).toEqual([
      'a ready',
      'b conflict',
      'c blocked',
    ]);
    expect(await items.all({ sourceId })).toEqual([]);
    expect((await registry.admin.admin('sync', { sourceId })).status).toBe('partial');
    expect((await items.all({ sourceId })).map(({ state }) => state)).toEqual([
      'ready',
      'conflict',
      'blocked',
    ]);
  });

  test('deleting a source leaves its versions, and frees its packages for another', async () => {
    const first = await sourceOf({ 'SKILL.md': skillMd('heir') }, 'hand-over');
    const second = await sourceOf({ 'SKILL.md': skillMd('heir', 'Rewritten.') }, 'hand-over');
    const syncedItem = async (sourceId) => (
      await registry.admin.admin('sync', { sourceId }),
      (await items.all({ sourceId }))[0]
    );
    await registry.admin.admin('publish', { sourceItemId: (await syncedItem(first)).id });
    const waiting = await syncedItem(second);
    expect(waiting).toMatchObject({ state: 'conflict', conflictCode: 'PACKAGE_IDENTITY_COLLISION' });
    await expect(
      registry.admin.admin('resolve', { sourceItemId: waiting.id, namespace: 'hand-over', slug: 'heir' }),
    ).rejects.toMatchObject({ code: 'PACKAGE_IDENTITY_COLLISION' });

    await sources.destroy(first);
    expect((await registry.read('download', { package: 'hand-over/heir' })).status).toBe(200);
    expect(
      (await registry.admin.admin('publish', { sourceItemId: (await syncedItem(second)).id })).version,
    ).toBe('1.0.1');
  });

  test('lists page and filter, and refuse a filter they cannot apply', async () => {
    for (const enabled of [true, false, false, false])
      await sources.create(gitSource({ namespace: 'paged', enabled }));
    const { data, meta } = await sources.list({
      page: 2,
      pageSize: 2,
      filter: { namespace: 'paged', enabled: false, lastErrorCode: null },
    });
    expect([data.length, meta]).toEqual([1, { count: 3, page: 2, pageSize: 2, totalPage: 2 }]);
    for (const filter of ['{"encryptedCredential":"x"}', '{"id":"one"}', '{"name":{"$ne":""}}', '[]', '{']) {
      expect((await get(`gitRepositories:list?${new URLSearchParams({ filter })}`)).code).toBe(
        'INVALID_REQUEST',
      );
    }
    expect((await get('skillRegistrySources:get?filterByTk=999999')).code).toBe('SOURCE_NOT_FOUND');
  });

  test.each([
    'skillRegistryVersions:update',
    'skillRegistryPackages:destroy',
    'skillRegistrySourceItems:create',
    'skillRegistryAudit:destroy',
  ])('%s is disabled', async (route) => {
    expect(await post(route, { filterByTk: 1 })).toMatchObject({
      status: 405,
      code: 'GENERIC_MUTATION_DISABLED',
    });
  });
});
