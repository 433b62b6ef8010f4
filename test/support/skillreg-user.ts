import { randomText } from '../../src/formats/scan/samples.suite.ts';
import { runCli } from './cli.ts';
import { writeFiles } from './git.ts';
import { tempDir } from './temp.ts';

/** `skillreg` with one token. `.json(…)` adds `--json`; `.ok(…)` also expects success and gives the value. */
export function skillregAs({ url, token }) {
  const run = (args, options) =>
    runCli(args, { ...options, env: { SKILL_REGISTRY_URL: url, SKILL_REGISTRY_TOKEN: token } });
  const skillreg = (...args) => run(args);
  skillreg.in = (cwd, ...args) => run([...args, '--json'], { cwd });
  skillreg.json = (...args) => run([...args, '--json']);
  skillreg.ok = async (...args) => {
    const { status, json, stdout, stderr } = await skillreg.json(...args);
    if (status !== 0) throw new Error(`skillreg ${args.join(' ')} exited ${status}:\n${stderr}${stdout}`);
    return json;
  };
  /** Adds a user, and gives `skillreg` as them. */
  skillreg.addUser = async (name, can, namespace) => {
    await skillreg.ok('user', 'add', name, '--can', can, '--namespace', namespace);
    return skillregAs({ url, token: (await skillreg.ok('token', 'create', '--user', name)).token });
  };
  return skillreg;
}

export const folderOf = (files) => writeFiles(tempDir(), files);

/** Items as `{path: "state package@version"}`. */
export function statesOf({ items }) {
  const describe = (item) => [
    item.state,
    item.package && item.package + (item.version ? `@${item.version}` : ''),
  ];
  return Object.fromEntries(items.map((item) => [item.path, describe(item).filter(Boolean).join(' ')]));
}

/** Looks like a GitHub token, so that the scan blocks it. */
export const fakeToken = () => `ghp_${randomText(36)}`;
