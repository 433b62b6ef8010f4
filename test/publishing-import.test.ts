import { dirname, join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { makeRepository, skillMd, writeFiles } from './support/git.ts';
import { startRegistry } from './support/registry.ts';
import { folderOf, skillregAs, statesOf } from './support/skillreg-user.ts';

let skillreg;
beforeAll(async () => {
  skillreg = skillregAs(await startRegistry());
});

const skills = (...names) =>
  Object.fromEntries(names.map((name) => [`skills/${name}/SKILL.md`, skillMd(name)]));

test('an import publishes, a second one does nothing, and a commit makes one version', async () => {
  const repository = makeRepository(skills('docx', 'pdf'));
  const args = ['import', repository.url, '--namespace', 'acme', '--publish'];
  const first = await skillreg.json(...args);
  expect(first.stderr).toContain('granted it export');
  expect(first.json).toEqual({
    sourceId: expect.any(String),
    runId: expect.any(String),
    revision: repository.git('rev-parse', 'HEAD'),
    items: ['docx', 'pdf'].map((name) => ({
      id: expect.any(String),
      path: `skills/${name}`,
      package: `acme/${name}`,
      state: 'published',
      version: '1.0.0',
      candidateDigest: expect.stringMatching(/^sha256:/),
      warnings: [],
      findings: [],
    })),
  });

  const second = await skillreg(...args);
  expect(second.stdout).toContain('2 unchanged');
  expect(second.stderr).not.toContain('granted');

  repository.commit({ 'skills/pdf/notes.md': 'New.', 'skills/docx': null });
  expect(statesOf(await skillreg.ok(...args))).toEqual({
    'skills/docx': 'missing acme/docx',
    'skills/pdf': 'published acme/pdf@1.0.1',
  });
});

test('a blocked folder and a conflict fail the command and stop nothing else', async () => {
  const { url } = makeRepository({
    ...skills('pdf', 'bad'),
    'skills/bad/x': { link: 'gone' },
    'spare/pdf/SKILL.md': skillMd('pdf', 'Another.'),
  });
  const args = ['import', url, '-n', 'mixed', '--publish'];
  const { status, json } = await skillreg.json(...args);
  expect(status).toBe(1);
  expect(statesOf(json)).toEqual({
    'skills/bad': 'blocked',
    'skills/pdf': 'published mixed/pdf@1.0.0',
    'spare/pdf': 'conflict',
  });
  expect(statesOf((await skillreg.json(...args, '--rename-conflicts')).json)['spare/pdf']).toBe(
    'published mixed/spare-pdf@1.0.0',
  );
});

test('racing imports all succeed, in one source, with one version and one name each', async () => {
  const names = Array.from({ length: 30 }, (_, index) => `skill-${index}`);
  const { url } = makeRepository({
    ...skills(...names),
    'twin/skill-0/SKILL.md': skillMd('skill-0', 'A twin.'),
  });
  const reports = await Promise.all(
    [1, 2, 3].map(() => skillreg.ok('import', url, '-n', 'race', '--publish', '--rename-conflicts')),
  );
  expect(new Set(reports.map(({ sourceId }) => sourceId)).size).toBe(1);
  for (const report of reports) {
    expect(report.items.map(({ version }) => version)).toEqual(Array(31).fill('1.0.0'));
    expect(report.items.at(-1).package).toBe('race/twin-skill-0');
  }
});

test('a relative folder of a local repository is imported as committed, with a pointer to push', async () => {
  const repository = makeRepository(
    { ...skills('pdf'), 'other/SKILL.md': skillMd('other') },
    { name: 'my repo' },
  );
  writeFiles(repository.path, skills('draft'));
  const { json, stderr } = await skillreg.in(
    dirname(repository.path),
    'import',
    'my repo/skills',
    '-n',
    'local',
  );
  expect(statesOf(json)).toEqual({ 'skills/pdf': 'ready local/pdf' });
  expect(stderr).toMatch(/uncommitted changes[^]*skillreg push/);
});

test('--ref, --path and --channel choose what goes where', async () => {
  const repository = makeRepository(skills('docx', 'pdf'));
  repository.git('tag', 'v1');
  repository.commit({ 'skills/pdf': null });
  const report = await skillreg.ok(
    'import',
    repository.url,
    '-n',
    'tagged',
    '--ref',
    'v1',
    '--path',
    'skills/pdf',
    '--publish',
    '--channel',
    'beta',
  );
  expect(statesOf(report)).toEqual({ 'skills/pdf': 'published tagged/pdf@1.0.0' });
  expect(await skillreg.ok('publish', 'tagged/pdf')).toMatchObject({ channel: 'beta', created: false });
});

test('an import does not undo a revoked grant', async () => {
  const { url } = makeRepository(skills('pdf'));
  await skillreg.ok('import', url, '-n', 'revoked');
  await skillreg.ok('repo', 'revoke', 'skills', '-n', 'revoked');
  const { status, json } = await skillreg.json('import', url, '-n', 'revoked');
  expect(status).toBe(1);
  expect(json.errors[0]).toMatchObject({
    code: 'SOURCE_EXPORT_NOT_GRANTED',
    hint: expect.stringContaining('repo grant'),
  });
});

test('sync takes a name or an id, and counts what autoPublish published', async () => {
  const repository = makeRepository(skills('docx', 'pdf'), { name: 'nightly' });
  const { sourceId } = await skillreg.ok('import', repository.url, '-n', 'auto', '--publish');
  repository.commit({ 'skills/pdf/notes.md': 'New.' });
  expect(statesOf(await skillreg.ok('sync', sourceId))['skills/pdf']).toBe('ready auto/pdf');
  await skillreg.ok('namespace', 'set', 'auto', '--auto-publish');
  expect((await skillreg('sync', 'nightly')).stdout).toContain('1 published, 1 unchanged');
});

test.each([
  ['a missing ref', () => [makeRepository(skills('pdf')).url, '--ref', 'nope'], 1, /nope/],
  ['an empty repository', () => [makeRepository().url], 1, /empty|no commit/i],
  ['a repository without packages', () => [makeRepository({ 'README.md': '' }).url], 1, /no SKILL\.md/],
  ['a plain folder', () => [folderOf(skills('pdf'))], 1, /not a git repository[^]*skillreg push/],
  ['an absent folder', () => [join(folderOf({}), 'absent')], 1, /SOURCE_PROVIDER_UNAVAILABLE/],
  ['half an address', () => ['acme/skills'], 1, /neither a URL nor a folder/],
  ['a channel without --publish', () => ['.', '--channel', 'beta'], 2, /Add --publish/],
  ['a malformed namespace', () => ['.', '--namespace', 'Acme Inc'], 2, /lower-case/],
])('%s gets a clear error', async (_, args, expectedStatus, message) => {
  const { status, json, stderr } = await skillreg.json('import', '-n', 'errors', ...args());
  expect(stderr).toMatch(message);
  expect(status).toBe(expectedStatus);
  expect(json.errors).toHaveLength(1);
});
