// Each fixtures/registry-<migration>/ was written by the code of that migration, and never changes: a data folder, a
// backup of it, and what the registry answered. A release with a new migration adds a folder of its own.
import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { MIGRATION_NAMES } from '../src/backends/database/migrate.ts';
import { digestOf } from '../src/formats/digest.ts';
import { decryptCredential } from '../src/providers/git/credentials.ts';
import { parseRepositoryUrl } from '../src/providers/git/url.ts';
import { checkBlobs } from '../src/registry/maintenance/fsck.ts';
import { withBackends } from './support/backends.ts';
import { runCli } from './support/cli.ts';
import { DATABASES, startRegistry } from './support/registry.ts';
import { startPostgres } from './support/services.ts';
import { tempDir } from './support/temp.ts';

const FIXTURES = join(import.meta.dirname, 'fixtures');
const FOLDERS = readdirSync(FIXTURES).filter((name) => name.startsWith('registry-'));

const envOf = (settings) =>
  Object.fromEntries(Object.entries(settings).map(([name, value]) => [`SKILL_REGISTRY_${name}`, value]));

it('has a fixture for the newest migration', () => {
  expect(FOLDERS).toContain(`registry-${MIGRATION_NAMES.at(-1)}`);
});

describe.each(FOLDERS)('%s', (folder) => {
  const pathOf = (name) => join(FIXTURES, folder, name);
  const expected = JSON.parse(readFileSync(pathOf('expected.json'), 'utf8'));

  async function expectRows(opened) {
    const { sql } = opened.database;
    for (const [table, count] of Object.entries(expected.rowCounts)) {
      expect(await sql.selectFrom(table).selectAll().execute(), table).toHaveLength(count);
    }
    expect((await checkBlobs(opened)).problems).toEqual([]);
    const { url, encryptedCredential } = await sql
      .selectFrom('gitRepositories')
      .selectAll()
      .executeTakeFirst();
    const secretKey = readFileSync(pathOf('data/secret-key'), 'utf8').trim();
    expect(decryptCredential(encryptedCredential, parseRepositoryUrl(url), secretKey)).toEqual(
      expected.credential,
    );
  }

  async function expectWhole(settings) {
    await withBackends({ env: envOf(settings) }, expectRows);
    const registry = await startRegistry({ settings: { ...expected.settings, ...settings } });
    for (const { path, user, status, data, digest } of expected.answers) {
      const answer = await registry.http(path, { token: expected.tokens[user] });
      expect(answer.status, path).toBe(status);
      if (data) expect(answer.data, path).toMatchObject(data);
      if (digest) expect(digestOf(answer.bytes), path).toBe(digest);
    }
    for (const reference of expected.signed) {
      expect(await registry.act('verify', reference)).toMatchObject({ signatureVerified: true });
    }

    // Unchanged content must keep its digest and its version, or the next sync would publish everything anew.
    const { sourceId } = expected.hubSource;
    await registry.admin.admin('sync', { sourceId });
    const items = await registry.admin.records('skillRegistrySourceItems').all({ sourceId });
    expect(items).toMatchObject(expected.hubSource.items);
  }

  it('opens as a data folder', async () => {
    const DATA_DIR = tempDir();
    cpSync(pathOf('data'), DATA_DIR, { recursive: true });
    await expectWhole({ DATA_DIR });
  });

  it.each(DATABASES)('restores from its backup into %s', async (database) => {
    const settings = { DATA_DIR: tempDir() };
    if (database === 'postgres') settings.DATABASE_URL = await (await startPostgres()).createDatabase();
    const { status, stderr } = await runCli(['restore', pathOf('backup.tar')], { env: envOf(settings) });
    expect(status, stderr).toBe(0);
    await expectWhole(settings);
  });
});
