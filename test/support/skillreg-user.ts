import { randomText } from '../../src/formats/scan/samples.suite.ts';
import { writeFiles } from './git.ts';
import { tempDir } from './temp.ts';

/** `skillreg` as admin, or with `token`. `.json(…)` adds `--json`; `.ok(…)` also expects success and gives the value. */
export function skillregAs(registry, token) {
  const run = (args, options) => registry.cli(args, { ...options, token });
  const skillreg = (...args) => run(args);
  skillreg.in = (cwd, ...args) => run([...args, '--json'], { cwd });
  skillreg.json = (...args) => run([...args, '--json']);
  skillreg.ok = async (...args) => {
    const { status, json, stdout, stderr } = await skillreg.json(...args);
    if (status !== 0) throw new Error(`skillreg ${args.join(' ')} exited ${status}:\n${stderr}${stdout}`);
    return json;
  };
  /** Adds a user, and gives `skillreg` as them. */
  skillreg.addUser = async (name, ...grants) =>
    skillregAs(registry, (await registry.addUser(name, ...grants)).token);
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
