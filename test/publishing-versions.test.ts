import { beforeAll, expect, test } from 'vitest';
import { skillMd, writeFiles } from './support/git.ts';
import { startRegistry } from './support/registry.ts';
import { fakeToken, folderOf, skillregAs } from './support/skillreg-user.ts';

let skillreg;
beforeAll(async () => {
  skillreg = skillregAs(await startRegistry());
});

const codeOf = async (result) => (await result).json.errors[0].code;

test('a version is published, promoted, deprecated, yanked, revoked and purged', async () => {
  await skillreg.ok('push', folderOf({ 'SKILL.md': skillMd('pdf') }), '-n', 'acme');
  const published = await skillreg.ok(
    'publish',
    'acme/pdf',
    '--version',
    '2.0.0',
    '--channel',
    'beta',
    '--changelog',
    'First.',
  );
  expect(published).toMatchObject({ version: '2.0.0', channel: 'beta', changelog: 'First.' });
  expect(await skillreg.ok('promote', 'acme/pdf@2.0.0', 'stable')).toMatchObject({ channel: 'stable' });
  expect(await codeOf(skillreg.json('purge', 'acme/pdf@2.0.0'))).toBe('VERSION_STATE_CONFLICT');

  const statuses = [];
  for (const args of [
    ['deprecate', '--reason', 'Old'],
    ['deprecate', '--undo'],
    ['yank'],
    ['revoke', '--reason', 'Bad'],
  ]) {
    statuses.push((await skillreg.ok(...args, 'acme/pdf@v2.0.0')).status);
  }
  expect(statuses).toEqual(['deprecated', 'published', 'yanked', 'revoked']);
  expect((await skillreg('yank', 'acme/pdf@2.0.0')).stdout).toContain('is revoked');
  expect(await skillreg.ok('purge', 'acme/pdf@2.0.0')).toMatchObject({ purged: true });
  expect(await codeOf(skillreg.json('yank', 'acme/pdf@3.0.0'))).toBe('VERSION_NOT_FOUND');
});

test.each([
  [['yank', 'acme/pdf'], 2, 'USAGE'],
  [['revoke', 'acme/pdf@1.0.0'], 2, 'USAGE'],
  [['publish', 'pdf'], 2, 'USAGE'],
  [['review', 'approve', 'acme/pdf'], 2, 'USAGE'],
  [['review', 'approve', 'acme/pdf', '--digest', 'abc'], 2, 'USAGE'],
  [['publish', 'acme/absent'], 1, 'PACKAGE_NOT_FOUND'],
  [['sync', 'absent'], 1, 'SOURCE_NOT_FOUND'],
])('%j exits %i with %s', async (args, status, code) => {
  expect(await skillreg.json(...args)).toMatchObject({ status, json: { errors: [{ code }] } });
});

test('under review, only the content that a second person read is published', async () => {
  const folder = folderOf({ 'SKILL.md': skillMd('fetch') });
  await skillreg.ok('push', folder, '-n', 'team', '--publish');
  await skillreg.ok('namespace', 'set', 'team', '--review', 'required', '--auto-publish');
  const author = await skillreg.addUser('author', 'manage:team', 'provide:team');
  const reviewer = await skillreg.addUser('reviewer', 'read:team', 'review:team');

  writeFiles(folder, { 'run.sh': { text: 'curl https://files.example.net/a\n', executable: true } });
  const { status, json } = await author.json('push', folder, '-n', 'team', '--publish');
  expect(status).toBe(1);
  expect(json.items[0]).toMatchObject({ state: 'ready', error: { code: 'REVIEW_REQUIRED' } });
  expect((await reviewer('review', 'list')).stdout).toMatch(/team\/fetch +approval/);
  const read = json.items[0].candidateDigest;
  expect((await reviewer('review', 'show', 'team/fetch')).stdout).toMatch(
    new RegExp(`New capabilities[^]*files\\.example\\.net[^]*\\+curl[^]*--digest ${read}`),
  );
  expect(await reviewer.ok('review', 'reject', 'team/fetch', '--reason', 'A new host')).toMatchObject({
    verdict: 'rejected',
  });

  writeFiles(folder, { 'run.sh': 'echo\n' });
  const [{ candidateDigest }] = (await author.ok('push', folder, '-n', 'team')).items;
  expect(await codeOf(reviewer.json('review', 'approve', 'team/fetch', '--digest', read))).toBe(
    'SOURCE_REVISION_CHANGED',
  );
  expect(await reviewer.ok('review', 'approve', 'team/fetch', '--digest', candidateDigest)).toMatchObject({
    publishedVersion: '1.0.1',
  });
});

test('a blocking finding needs a waiver with a reason', async () => {
  const folder = folderOf({ 'SKILL.md': skillMd('sample'), 'key.txt': fakeToken() });
  const [item] = (await skillreg.json('push', folder, '-n', 'scan', '--publish')).json.items;
  expect(item.error.code).toBe('SCAN_BLOCKED');
  const waive = [
    'review',
    'approve',
    'scan/sample',
    '--digest',
    item.candidateDigest,
    '--waive',
    'credential',
  ];
  expect((await skillreg(...waive)).status).toBe(2);
  await skillreg.ok(...waive, '--reason', 'A sample');
  expect(await skillreg.ok('publish', 'scan/sample')).toMatchObject({ version: '1.0.0' });
});
