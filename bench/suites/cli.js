import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { cliEnv, SKILLREG } from '../../test/support/cli.ts';
import { tempDir } from '../../test/support/temp.ts';
import { importAll, publicPath, skillRepository, slugOf, startBenchRegistry } from '../support/corpus.js';
import { interleave, median, milliseconds, ratios, report } from '../support/report.js';
import { fetchOk } from '../support/wrk.js';

const SKILLS = 100;
const STARTS_PER_ROUND = 11;
const SKILLS_CLI = join(import.meta.dirname, '../../node_modules/skills/bin/cli.mjs');

export async function cli({ rounds }) {
  const registry = await startBenchRegistry();
  await importAll(registry, await skillRepository(SKILLS));
  const settings = { SKILL_REGISTRY_URL: registry.url, DISABLE_TELEMETRY: '1', DO_NOT_TRACK: '1' };
  const node = (args, cwd, HOME) =>
    milliseconds(() =>
      execFileSync(process.execPath, args, { cwd, env: cliEnv({ ...settings, HOME }), stdio: 'pipe' }),
    );

  async function installAll(args, home) {
    const project = tempDir();
    const time = await node(args, project, home);
    return readdirSync(join(project, '.agents/skills')).length === SKILLS ? time : NaN;
  }
  let home;
  const install = [SKILLREG, 'install', 'bench/*'];
  const installs = await interleave(rounds, {
    'skills add': () =>
      installAll(
        [SKILLS_CLI, 'add', `${registry.url}/bench`, '--skill', '*', '--agent', 'codex', '--yes'],
        tempDir(),
      ),
    cold: () => installAll(install, (home = tempDir())),
    cached: () => installAll(install, home),
  });
  for (const [name, times] of Object.entries(installs)) report(`100 skills: ${name}`, times, 'ms');
  report('100 skills, cold: speed against skills add', ratios(installs['skills add'], installs.cold), '×', {
    atLeast: 1,
  });
  report(
    '100 skills, cached: speed against skills add',
    ratios(installs['skills add'], installs.cached),
    '×',
    { atLeast: 2 },
  );

  const project = tempDir();
  await node(
    [SKILLREG, 'install', ...Array.from({ length: 10 }, (_, index) => `bench/${slugOf(index)}`)],
    project,
    home,
  );
  const typical = (measure) => async () => median((await interleave(STARTS_PER_ROUND, { measure })).measure);
  const command = (word) => typical(() => node([SKILLREG, word], project, home));
  const { bare, request, ...starts } = await interleave(rounds, {
    bare: typical(() => node(['-e', '0'], project, home)),
    request: typical(() => milliseconds(() => fetchOk(registry.url + publicPath('advisories')))),
    '--help': command('--help'),
    list: command('list'),
    audit: command('audit'),
  });
  starts.audit = starts.audit.map((time, round) => time - request[round]);
  report('node -e 0', bare, 'ms');
  for (const [name, times] of Object.entries(starts))
    report(`skillreg ${name}: against it`, ratios(times, bare), '×', { atMost: 3 });
}
