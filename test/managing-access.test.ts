import { beforeAll, expect, test } from 'vitest';
import { startRegistry } from './support/registry.ts';
import { skillregAs } from './support/skillreg-user.ts';

let registry, skillreg;
beforeAll(async () => {
  registry = await startRegistry();
  skillreg = skillregAs(registry);
});

test('permissions are granted and taken away by namespace', async () => {
  await skillreg.ok('user', 'add', 'author', '--can', 'read, publish', '-n', 'acme', '-n', 'docs');
  await skillreg.ok('user', 'grant', 'author', '--can', 'read,review', '-n', 'docs');
  await skillreg.ok('user', 'ungrant', 'author', '--can', 'publish');
  const { grants } = (await skillreg.ok('user', 'list')).find(({ name }) => name === 'author');
  expect(grants.map(({ permission, namespace }) => `${permission} ${namespace}`).sort()).toEqual([
    'read acme',
    'read docs',
    'review docs',
  ]);
});

test('ungrant does not claim success where a wider permission remains', async () => {
  await skillreg.ok('user', 'add', 'lead', '--can', 'manage');
  expect(await skillreg('user', 'ungrant', 'lead', '--can', 'publish', '-n', 'acme')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('manage everywhere'),
  });
});

test('a token is all that is printed, expires when asked, and stops when removed', async () => {
  await skillreg.ok('user', 'add', 'ci', '--can', 'read');
  const { stdout } = await skillreg('token', 'create', '--user', 'ci', '--expires', '90d');
  const ci = skillregAs(registry, stdout.trim());
  expect(await ci.ok('token', 'create')).toEqual({ id: expect.any(String), token: expect.any(String) });

  const [first] = await skillreg.ok('token', 'list', '--user', 'ci');
  expect((Date.parse(first.expiresAt) - Date.now()) / 86_400_000).toBeCloseTo(90, 1);
  await skillreg.ok('token', 'remove', first.id);
  expect((await ci.json('token', 'list')).json.errors[0].code).toBe('AUTHENTICATION_REQUIRED');
});

test('a policy changes only where asked, and the log says who changed it', async () => {
  await skillreg.ok('namespace', 'set', 'team', '--review', 'required', '--auto-publish');
  await skillreg.ok('namespace', 'set', 'team', '--visibility', 'private');
  expect(await skillreg.ok('namespace', 'show', 'team')).toMatchObject({
    review: 'required',
    autoPublish: true,
    defaultVisibility: 'private',
  });
  await skillreg.ok('namespace', 'set', 'team', '--no-auto-publish');
  expect((await skillreg('namespace', 'list')).stdout).toMatch(/team +required +off +private/);
  expect(await skillreg.ok('log', '-n', 'team', '--limit', '2')).toMatchObject([
    { actor: 'admin' },
    { actor: 'admin' },
  ]);
});

test.each([
  ['user', 'add', 'someone', '--can', 'write'],
  ['user', 'add', 'someone', '--namespace', 'acme'],
  ['token', 'create', '--expires', '90'],
  ['token', 'create', '--expires', '2001-01-01'],
  ['token', 'create', '--expires', '2999-02-31'],
  ['namespace', 'set', 'api'],
])('%s %s %s %s %s is wrong usage', async (...args) => {
  expect((await skillreg(...args)).status).toBe(2);
});
