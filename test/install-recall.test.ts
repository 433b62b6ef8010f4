import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { makeAuthor } from './support/author.ts';
import { readTree, writeFiles } from './support/git.ts';
import { makeProject } from './support/project.ts';
import { startRegistry } from './support/registry.ts';
import { release, startRogueRegistry } from './support/rogue-registry.ts';

const registry = await startRegistry();
const author = makeAuthor(registry);
await author.publish('acme/fine@1.0.0');

/** Publishes three versions, and installs the middle one for two agents. */
async function installed(slug, request = '1.1.0') {
  const project = makeProject(registry);
  await author.publish(`acme/${slug}@1.0.0`);
  await author.publish(`acme/${slug}@1.1.0`);
  await project.ok('install', `acme/${slug}@${request}`, '--agent', 'codex,claude-code');
  await author.publish(`acme/${slug}@1.2.0`, { 'run.sh': { text: '#!/bin/sh\n', executable: true } });
  return project;
}

const revoke = (reference) => author.ok('revoke', reference, '--reason', 'Leaks the environment');
const copiesIn = (project) => [...project.entries('.agents/skills'), ...project.entries('.claude/skills')];

test('audit quarantines every copy of a revoked version, with its edits and the reason', async () => {
  const project = await installed('a');
  await project.ok('audit');
  writeFiles(project.path('.claude/skills/a'), { 'notes.md': 'mine' });
  await revoke('acme/a@1.1.0');

  const { status, json } = await project.run('audit', '--json');
  expect(status).toBe(1);
  expect(json.advisories).toMatchObject([{ package: 'acme/a', status: 'revoked', nearest: '1.2.0' }]);
  expect(copiesIn(project)).toEqual([]);
  const { to } = json.advisories[0].quarantined.find(({ folder }) => folder === '.claude/skills/a');
  expect(Object.keys(readTree(to))).toEqual([
    'REASON.txt',
    'a/SKILL.md.revoked',
    'a/notes.md',
    'a/version.txt',
  ]);
  expect(readFileSync(join(to, 'REASON.txt'), 'utf8')).toContain('Leaks the environment');
  expect((await project.run('audit')).status).toBe(1);
});

test('a revoked digest is refused from then on: offline, from the cache and by rollback', async () => {
  const project = await installed('b');
  await revoke('acme/b@1.1.0');
  expect(await project.error('install')).toMatchObject({
    code: 'VERSION_REVOKED',
    hint: expect.stringContaining('acme/b@1.2.0'),
  });
  expect(copiesIn(project)).toEqual([]);
  expect((await project.error('install', '--offline', '--force')).code).toBe('VERSION_REVOKED');
  expect((await makeProject(registry, project.home).error('install', 'acme/b@1.1.0', '--offline')).code).toBe(
    'VERSION_REVOKED',
  );
  await project.ok('install', 'acme/b@1.2.0');
  expect((await project.error('rollback', 'acme/b', '--offline')).code).toBe('VERSION_REVOKED');
  await project.ok('audit');
});

test('update replaces a revoked version, and still shows what the new one can do', async () => {
  const project = await installed('c', '^1');
  await revoke('acme/c@1.1.0');
  const { stdout, stderr } = await project.ok('update');
  expect(stderr).toMatch(/acme\/c@1\.1\.0 was revoked: Leaks the environment/);
  expect(stdout).toMatch(/\+ executable +run\.sh/);
  expect(project.read('.claude/skills/c/version.txt')).toBe('1.2.0');
});

test('any command reaches a revoked copy: pinned, committed, or no longer in the lockfile', async () => {
  const pinned = await installed('d');
  const [committed, pulled] = [makeProject(registry), makeProject(registry)];
  cpSync(pinned.root, committed.root, { recursive: true });
  await pulled.ok('install', 'acme/d@1.1.0');
  pulled.writeLockfile('{"lockfileVersion": 1, "packages": {}}');
  await revoke('acme/d@1.1.0');

  expect((await pinned.run('update')).status).toBe(1);
  await committed.ok('install', 'acme/fine');
  expect((await pulled.run('audit')).status).toBe(1);
  expect([pinned, committed, pulled].map(copiesIn)).toEqual([[], ['fine', 'fine'], []]);
});

test('a deprecated version passes the audit and a yanked one fails it; both stay', async () => {
  const project = await installed('e');
  await author.ok('deprecate', 'acme/e@1.1.0', '--reason', 'Use 1.2');
  expect((await project.ok('audit')).stdout).toMatch(/is deprecated: Use 1\.2/);
  await author.ok('yank', 'acme/e@1.1.0', '--reason', 'Broken');
  expect(await project.run('audit')).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(/was yanked: Broken/),
  });
  expect(copiesIn(project)).toEqual(['e', 'e']);

  const elsewhere = makeProject(registry);
  elsewhere.writeLockfile(project.read('skillreg-lock.json'));
  expect((await elsewhere.error('install')).message).toBe('acme/e@1.1.0 was yanked: Broken');
});

test('audit takes two requests for a current namespace, and vouches for nothing that it cannot see', async () => {
  const rogue = await startRogueRegistry([...'abcdef'].map((slug) => release(`acme/${slug}`, '1.0.0')));
  const project = makeProject(rogue);
  await project.ok('install', 'acme/*');
  delete project.env.SKILL_REGISTRY_URL;
  rogue.requests.length = 0;
  await project.ok('audit');
  expect(rogue.requests).toHaveLength(2);

  rogue.releases.pop();
  const { status, json } = await project.run('audit', '--json');
  expect(status).toBe(1);
  expect(json.advisories).toMatchObject([{ package: 'acme/f', status: 'unknown' }]);
  expect(copiesIn(project)).toHaveLength(6);
});
