import { beforeAll, describe, expect, it } from 'vitest';
import { skillMd } from './support/git.ts';
import { DATABASES, startRegistry } from './support/registry.ts';

const NOT_GRANTED = { code: 'SOURCE_EXPORT_NOT_GRANTED', status: 403 };
const PDF = { 'SKILL.md': skillMd('pdf') };

describe.each(DATABASES)('Skill Hub on %s', (database) => {
  let registry;
  let definitions;

  beforeAll(async () => {
    registry = await startRegistry({ database, settings: { MAX_SOURCE_FILE_BYTES: 100_000 } });
    definitions = registry.admin.records('skillDefinitions');
  });

  const define = (namespace, name, fields) =>
    definitions.create({ name, namespace, description: 'Helps.', registryExportEnabled: true, ...fields });

  const upload = (namespace, files) =>
    registry.admin.upload(
      { name: 'pdf', namespace, registryExportEnabled: true },
      Object.entries(files).map(([path, text]) => ({
        path,
        executable: path.endsWith('.sh'),
        content: new Blob([text]),
      })),
    );

  async function addSource(namespace, providerConfig = {}) {
    const { admin } = registry;
    const values = { name: 'hub', namespace, providerType: 'skill-hub', providerConfig };
    const { id: sourceId } = await admin.records('skillRegistrySources').create(values);
    return {
      async sync() {
        await admin.admin('sync', { sourceId });
        return admin.records('skillRegistrySourceItems').all({ sourceId });
      },
      publish: (item) => admin.admin('publish', { sourceItemId: item.id }),
    };
  }

  it('publishes a skill made of fields', async () => {
    const inputSchema = { type: 'object', properties: { count: { type: 'integer', minimum: 1 } } };
    const code = { language: 'python', codeTemplate: 'print(1)\n', packages: ['requests==2.32.0'] };
    await define('fields', 'Count Words', { title: 'Count: words', inputSchema, ...code });
    const source = await addSource('fields');
    const { manifest } = await source.publish((await source.sync())[0]);
    expect(manifest).toMatchObject({
      name: 'fields/count-words',
      displayName: 'Count: words',
      runtime: { kind: 'python', entrypoint: 'src/index.py' },
      inputSchema,
      dependencies: ['requests==2.32.0'],
    });
    const file = await registry.read('file', {
      package: manifest.name,
      version: '1.0.0',
      path: 'src/index.py',
    });
    expect(file.bytes.toString()).toBe('print(1)\n');
  });

  it('publishes an upload with its empty and executable files, and again only when it differs', async () => {
    const files = { ...PDF, 'empty.txt': '', 'run.sh': 'true\n', 'données/天気.txt': 'x' };
    const stored = await upload('uploads', files);
    const source = await addSource('uploads');
    expect((await source.publish((await source.sync())[0])).manifest.files).toMatchObject([
      { path: 'SKILL.md' },
      { path: 'données/天気.txt' },
      { path: 'empty.txt', size: 0 },
      { path: 'run.sh', executable: true },
    ]);

    expect(await upload('uploads', files)).toEqual(stored);
    expect(await source.sync()).toMatchObject([{ state: 'published', version: '1.0.0' }]);
    await upload('uploads', { ...files, 'empty.txt': 'full' });
    expect(await source.publish((await source.sync())[0])).toMatchObject({ version: '1.0.1' });
  });

  it('meets racing uploads of one name in one definition', async () => {
    const results = await Promise.all(
      ['a', 'b', 'c', 'c'].map((text) => upload('race', { ...PDF, note: text })),
    );
    expect(new Set(results.map(({ id }) => id)).size).toBe(1);
  });

  it.each([
    ['INVALID_MANIFEST', { 'README.md': 'No skill' }],
    ['ARTIFACT_UNSAFE_PATH', { ...PDF, '../up': 'x' }],
    ['ARTIFACT_TOO_LARGE', { ...PDF, big: 'x'.repeat(20_000_000), after: 'x' }],
  ])('refuses an upload with %s, and stores nothing', async (code, files) => {
    const before = registry.blobFiles();
    await expect(upload('refused', files)).rejects.toMatchObject({ code, status: 422 });
    expect(await definitions.all({ namespace: 'refused' })).toEqual([]);
    expect(registry.blobFiles()).toEqual(before);
  });

  it('does not publish a definition that has changed since the sync', async () => {
    const { id } = await define('changed', 'pdf');
    const source = await addSource('changed');
    const [item] = await source.sync();
    await definitions.update(id, { instructions: 'Something else.' });
    await expect(source.publish(item)).rejects.toMatchObject({ code: 'SOURCE_REVISION_CHANGED' });
  });

  it('keeps the package when a definition is renamed and its skill is not', async () => {
    const { id } = await upload('renamed', PDF);
    const source = await addSource('renamed');
    await source.publish((await source.sync())[0]);
    await definitions.update(id, { name: 'portable' });
    const present = (await source.sync()).filter(({ state }) => state !== 'missing');
    expect(present).toMatchObject([{ externalKey: 'portable', package: 'renamed/pdf', state: 'published' }]);
  });

  it('refuses a source that names a definition without a grant, until it has one', async () => {
    const { id } = await define('named', 'pdf', { registryExportEnabled: undefined });
    const source = await addSource('named', { skillDefinitionIds: [id] });
    await expect(source.sync()).rejects.toMatchObject(NOT_GRANTED);
    await definitions.update(id, { registryExportEnabled: true });
    expect(await source.sync()).toMatchObject([{ state: 'ready' }]);
  });

  it('stops publishing a revoked definition at once, and then shows it as missing', async () => {
    const { id } = await define('revoked', 'a');
    await define('revoked', 'b');
    await define('elsewhere', 'c');
    const source = await addSource('revoked');
    const [a, b] = await source.sync();
    await definitions.update(id, { registryExportEnabled: false });

    await expect(source.publish(a)).rejects.toMatchObject(NOT_GRANTED);
    await source.publish(b);
    expect((await source.sync()).map(({ state }) => state)).toEqual(['missing', 'published']);
  });
});
