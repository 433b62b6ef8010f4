import { execFile } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { cliEnv } from './support/cli.ts';
import { skillMd } from './support/git.ts';
import { startRegistry } from './support/registry.ts';
import { tempDir } from './support/temp.ts';

const SKILLS_CLI = join(import.meta.dirname, '../node_modules/skills/bin/cli.mjs');
const MANY = Array.from({ length: 150 }, (_, index) => `skill-${index + 100}`);
let registry;

/** Runs the real `skills add` in a new project, and returns the project's skills folder. */
function skillsAdd(scope) {
  const cwd = tempDir();
  const env = cliEnv({ HOME: tempDir(), DISABLE_TELEMETRY: '1', DO_NOT_TRACK: '1' });
  const args = [SKILLS_CLI, 'add', registry.url + scope, '--skill', '*', '--agent', 'codex', '--yes'];
  return new Promise((resolve) =>
    execFile(process.execPath, args, { cwd, env }, () => resolve(join(cwd, '.agents/skills'))),
  );
}

const namesIn = (folder) => (existsSync(folder) ? readdirSync(folder).sort() : []);
const index = (scope) => registry.http(`${scope}/.well-known/agent-skills/index.json`);

beforeAll(async () => {
  registry = await startRegistry({ defaultRateLimits: true });
  await registry.publish(Object.fromEntries(MANY.map((name) => [`${name}/SKILL.md`, skillMd(name)])), {
    namespace: 'many',
  });
  const { repository } = await registry.publish({
    'pdf/SKILL.md': skillMd('pdf'),
    'pdf/edition': 'first',
    'long/SKILL.md': skillMd('long', '😀'.repeat(600)),
    'secret/SKILL.md': skillMd('secret'),
    'gone/SKILL.md': skillMd('gone'),
  });
  repository.commit({ 'pdf/edition': 'second' });
  await registry.import(repository);
  await registry.admin.admin('setVisibility', { package: 'acme/secret', visibility: 'private' });
  await registry.act('yank', 'acme/gone@1.0.0');
});

test('`skills add` installs one exact version, or the latest', async () => {
  const editionOf = async (scope) => readFileSync(join(await skillsAdd(scope), 'pdf/edition'), 'utf8');
  expect([await editionOf('/acme/pdf@1.0.0'), await editionOf('/acme/pdf')]).toEqual(['first', 'second']);
});

test('it gets all of a 150-skill namespace under the default limits, and none counts as a download', async () => {
  expect(namesIn(await skillsAdd('/many'))).toEqual(MANY);
  await registry.restart();
  expect(
    await registry.admin.records('skillRegistryPackages').all({ namespace: 'many', downloadCount: 0 }),
  ).toHaveLength(150);
});

test('it gets nothing private or yanked', async () => {
  expect(namesIn(await skillsAdd('/acme'))).toEqual(['long', 'pdf']);
  expect(namesIn(await skillsAdd('/acme/secret'))).toEqual([]);
  expect(namesIn(await skillsAdd('/acme/gone@1.0.0'))).toEqual([]);
  for (const path of ['secret/1.0.0', 'gone/1.0.0']) {
    expect((await registry.http(`/.well-known/agent-skills/acme/${path}/skill.zip`)).status).toBe(404);
  }
});

test('a long description is shortened between characters', async () => {
  expect((await index('/acme/long')).json.skills[0].description).toBe(`${'😀'.repeat(511)}…`);
});

test('the bare address serves the default namespace, and is 404 without one', async () => {
  expect((await index('')).status).toBe(404);
  await registry.restart({ DEFAULT_NAMESPACE: 'acme', BASE_URL: 'https://skills.example.org' });
  expect((await index('')).json.skills.map(({ url }) => url)).toEqual([
    'https://skills.example.org/.well-known/agent-skills/acme/long/1.0.0/skill.zip',
    'https://skills.example.org/.well-known/agent-skills/acme/pdf/1.0.1/skill.zip',
  ]);
});
