import { readFileSync } from 'node:fs';
import { beforeAll, describe, expect, test } from 'vitest';
import { skillMd } from './support/git.ts';
import { DATABASES, startRegistry } from './support/registry.ts';

describe.each(DATABASES)('on %s', (database) => {
  let registry;
  const admin = (action, body) => registry.admin.admin(action, body);

  /** Syncs a one-skill repository without publishing. `change` commits and syncs again. */
  async function synced(slug) {
    const {
      repository,
      items: [item],
    } = await registry.publish({ 'SKILL.md': skillMd(slug) }, { publish: false });
    return {
      name: item.package,
      publish: (body) => admin('publish', { sourceItemId: item.id, ...body }),
      change: (files) => (repository.commit(files), registry.import(repository, { publish: false })),
    };
  }

  beforeAll(async () => void (registry = await startRegistry({ database })));

  test('publishing again returns the same version, and other content under its number stores nothing', async () => {
    const skill = await synced('fixed');
    const first = await skill.publish({ version: '1.2.0', changelog: 'First.' });
    expect(first).toMatchObject({
      version: '1.2.0',
      changelog: 'First.',
      created: true,
      manifest: { name: 'acme/fixed', version: '1.2.0' },
    });
    expect(await skill.publish({ version: '1.2.0' })).toEqual({ ...first, created: false });
    await skill.change({ 'more.md': 'more' });
    const blobs = registry.blobFiles();
    await expect(skill.publish({ version: '1.2.0' })).rejects.toMatchObject({
      code: 'VERSION_IMMUTABLE',
      status: 409,
    });
    await expect(skill.publish({ version: 'next' })).rejects.toMatchObject({
      code: 'INVALID_SEMVER',
      status: 422,
    });
    expect(registry.blobFiles()).toEqual(blobs);
  });

  test('latest is the highest live version of the channel, through promote and yank, with warm caches', async () => {
    const skill = await synced('moving');
    const latest = async (channel = 'stable') =>
      (await registry.read('download', { package: skill.name, channel })).headers['x-skill-version'];
    await skill.publish({ version: '1.10.0' });
    await skill.publish({ version: '1.9.0' });
    await skill.publish({ version: '2.0.0', channel: 'beta' });
    expect([await latest(), await latest('beta')]).toEqual(['1.10.0', '2.0.0']);
    await registry.act('promote', 'acme/moving@2.0.0', { channel: 'stable' });
    expect([await latest(), await latest('beta')]).toEqual(['2.0.0', undefined]);
    await registry.act('yank', 'acme/moving@2.0.0');
    expect(await latest()).toBe('1.10.0');
    await expect(registry.act('promote', 'acme/moving@2.0.0', { channel: 'beta' })).rejects.toMatchObject({
      code: 'VERSION_STATE_CONFLICT',
    });
  });

  test('a deprecated version stays downloadable and marked, until that is undone', async () => {
    const skill = await synced('aging');
    await skill.publish();
    const query = { package: skill.name };
    await registry.act('deprecate', 'acme/aging@1.0.0', { reason: 'Use another.' });
    expect((await registry.anonymous.get(query)).latest.deprecated).toBe('Use another.');
    expect((await registry.read('download', query)).status).toBe(200);
    expect((await registry.anonymous.advisories(query)).data).toMatchObject([{ status: 'deprecated' }]);
    await registry.act('deprecate', 'acme/aging@1.0.0', { undo: true });
    expect((await registry.anonymous.get(query)).latest.deprecated).toBeNull();
    expect((await registry.anonymous.advisories(query)).data).toEqual([]);
  });

  test('a yank can become a revocation but never the reverse, and revoked content stays out', async () => {
    const skill = await synced('bad');
    await skill.publish();
    const act = async (action, body) => (await registry.act(action, 'acme/bad@1.0.0', body)).status;
    await expect(act('revoke')).rejects.toMatchObject({ code: 'INVALID_REQUEST' });
    expect([
      await act('yank'),
      await act('yank'),
      await act('revoke', { reason: 'Leaks.' }),
      await act('yank'),
    ]).toEqual(['yanked', 'yanked', 'revoked', 'revoked']);
    await expect(skill.publish({ version: '5.0.0' })).rejects.toMatchObject({ code: 'CONTENT_REVOKED' });
    await skill.change({ 'fix.md': 'fixed' });
    expect((await skill.publish()).version).toBe('1.0.1');
  });

  test("purge erases a revoked version's bytes and keeps its number and advisory", async () => {
    const skill = await synced('leaky');
    const { artifactDigest } = await skill.publish();
    const zip = (await registry.read('download', { package: skill.name })).bytes;
    const isStored = () => registry.blobFiles().some((path) => readFileSync(path).equals(zip));
    await expect(registry.act('purge', 'acme/leaky@1.0.0')).rejects.toMatchObject({
      code: 'VERSION_STATE_CONFLICT',
    });
    await registry.act('revoke', 'acme/leaky@1.0.0', { reason: 'Held a secret.' });
    expect(isStored()).toBe(true);
    await registry.act('purge', 'acme/leaky@1.0.0');
    expect(isStored()).toBe(false);
    expect((await registry.anonymous.advisories({ package: skill.name })).data).toMatchObject([
      { artifactDigest, status: 'revoked' },
    ]);
    await skill.change({ 'fix.md': 'fixed' });
    await expect(skill.publish({ version: '1.0.0' })).rejects.toMatchObject({ code: 'VERSION_IMMUTABLE' });
    expect((await registry.operate(['fsck'])).status).toBe(0);
  });

  test('a batch gives one result for each item, and one bad item stops no other', async () => {
    const { items } = await registry.publish(
      { 'a/SKILL.md': skillMd('twin'), 'b/SKILL.md': skillMd('twin'), 'c/SKILL.md': skillMd('single') },
      { publish: false },
    );
    const results = await admin('publishBatch', {
      sourceItemIds: [items[1].id, 999_999, Number(items[2].id), items[2].id],
      channel: 'beta',
    });
    expect(results.map(({ error, channel }) => error?.code ?? channel)).toEqual([
      'SOURCE_ITEM_NOT_READY',
      'SOURCE_ITEM_NOT_FOUND',
      'beta',
      'beta',
    ]);
    expect(
      await registry.admin.records('skillRegistryVersions').all({ package: 'acme/single' }),
    ).toHaveLength(1);
  });

  test("a namespace's default makes new packages private, and leaves published ones as they are", async () => {
    const { repository } = await registry.publish({ 'a/SKILL.md': skillMd('before') }, { namespace: 'shy' });
    await registry.admin.records('skillRegistryNamespaces').update('shy', { defaultVisibility: 'private' });
    repository.commit({ 'a/more.md': 'more', 'b/SKILL.md': skillMd('after') });
    await registry.import(repository, { namespace: 'shy' });
    const visible = async () =>
      (await registry.anonymous.list({ namespace: 'shy' })).data.map(({ name }) => name);
    expect(await visible()).toEqual(['shy/before']);
    await admin('setVisibility', { package: 'shy/after', visibility: 'public' });
    expect(await visible()).toEqual(['shy/after', 'shy/before']);
  });
});
