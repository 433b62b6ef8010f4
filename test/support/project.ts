import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { runCli, startCli } from './cli.ts';
import { tempDir } from './temp.ts';

/** An empty project with a home folder of its own, whose commands go to `registry` ({url, token}). */
export function makeProject(registry = {}, home = tempDir()) {
  const root = tempDir();
  const env = { HOME: home, SKILL_REGISTRY_URL: registry.url, SKILL_REGISTRY_TOKEN: registry.token };
  const path = (...segments) => join(root, ...segments);
  const run = (...args) => runCli(args, { cwd: root, env });
  const read = (file) => readFileSync(path(file), 'utf8');
  return {
    root,
    home,
    env,
    path,
    run,
    read,
    start: (...args) => startCli(args, { cwd: root, env }),
    has: (file) => existsSync(path(file)),
    entries: (folder = '.') => (existsSync(path(folder)) ? readdirSync(path(folder)).sort() : []),
    lockfile: () => JSON.parse(read('skillreg-lock.json')),
    writeLockfile: (text) => writeFileSync(path('skillreg-lock.json'), text),
    /** Runs a command that has to succeed. */
    async ok(...args) {
      const result = await run(...args);
      expect(result.status, result.stderr + result.stdout).toBe(0);
      return result;
    },
    /** Runs a command that has to fail, and gives its first error. */
    async error(...args) {
      const result = await run(...args, '--json');
      expect(result.status, result.stderr + result.stdout).toBe(1);
      return result.json.errors[0];
    },
  };
}
