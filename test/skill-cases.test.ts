import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { makeRepository, readTree } from './support/git.ts';
import { makeProject } from './support/project.ts';
import { startRegistry } from './support/registry.ts';

const { cases } = JSON.parse(readFileSync(new URL('fixtures/skill-cases.json', import.meta.url), 'utf8'));

let registry;
beforeAll(async () => {
  registry = await startRegistry();
});

test.each(cases)('$label imports and installs as expected', async ({ label, files, expect: rows }) => {
  const repository = makeRepository(files);
  const project = makeProject({ url: registry.url, token: registry.adminToken });
  const { status, json } = await project.run(
    'import',
    repository.url,
    '--namespace',
    label,
    '--publish',
    '--json',
  );
  expect(json).toMatchObject({ items: rows.map(({ path, state }) => ({ path, state })) });
  expect(status).toBe(rows.every((row) => row.state === 'published') ? 0 : 1);

  for (const [position, row] of rows.entries()) {
    const item = json.items[position];
    if ('warns' in row) expect(item.warnings.length > 0).toBe(row.warns);
    if (row.errorNames) expect(item.error.message).toContain(row.errorNames);
    if (row.state !== 'published') continue;

    expect(item).toMatchObject({ package: `${label}/${row.slug}`, version: row.version ?? '1.0.0' });
    const { data: info } = await registry.read('get', { package: item.package });
    if (row.description) expect(info.description.trim()).toBe(row.description);
    if (row.displayName) expect(info.displayName).toBe(row.displayName);

    await project.ok('install', item.package, '--dir', 'skills');
    expect(readTree(project.path('skills', row.slug))).toEqual(expectedFiles(repository.path, row));
  }
});

/** The folder's own files, or those that the case lists, read through any link. */
function expectedFiles(root, { path, installed }) {
  const own = readTree(join(root, path));
  if (!installed) return own;
  const linked = (file) => ({ base64: readFileSync(join(root, path, file), 'base64'), executable: false });
  return Object.fromEntries(
    installed.map((file) => [file, own[file] ?? own[file.toLowerCase()] ?? linked(file)]),
  );
}
