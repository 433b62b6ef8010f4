import { existsSync, readdirSync } from 'node:fs';
import { delimiter, join } from 'node:path';

const DEBIAN_POSTGRES = '/usr/lib/postgresql';
/** Where .ci/run installs what Debian lacks. */
const CI_TOOLS = '/opt/skillreg-tools/bin';

const PROGRAMS = {
  postgres: 'initdb',
  redis: 'redis-server',
  s3: 'weed',
  oras: 'oras',
  chromium: 'chromium',
  sshd: 'sshd',
};

/** The program's path, or undefined. */
export function findProgram(name) {
  const releases = existsSync(DEBIAN_POSTGRES) ? readdirSync(DEBIAN_POSTGRES).sort((a, b) => b - a) : [];
  const folders = [
    ...process.env.PATH.split(delimiter),
    ...releases.map((release) => join(DEBIAN_POSTGRES, release, 'bin')),
    '/usr/sbin',
    CI_TOOLS,
  ];
  return folders.map((folder) => join(folder, name)).find((path) => existsSync(path));
}

export const has = Object.fromEntries(
  Object.entries(PROGRAMS).map(([need, program]) => [need, findProgram(program) !== undefined]),
);

/** Vitest's global setup: says once which tests will be skipped. */
export function setup() {
  const missing = Object.values(PROGRAMS).filter((program) => !findProgram(program));
  if (missing.length === 0) return;
  const message = `Not installed: ${missing.join(', ')}.`;
  if (process.env.CI === 'true') throw new Error(`${message} CI may skip no test; .ci/run installs them.`);
  console.warn(`${message} The tests that need them are skipped.`);
}
