// Lets `npm start` and `npm test` work in a fresh clone: installs and builds whatever is missing or stale.
import { execSync } from 'node:child_process';
import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';

const run = (command) => execSync(command, { stdio: ['ignore', process.stderr, process.stderr] });

function lastChange(folder) {
  const files = readdirSync(folder, { recursive: true }).filter((name) => !/\.(test|suite)\./.test(name));
  return Math.max(...files.map((name) => statSync(join(folder, name)).mtimeMs));
}

function isStale(output, folder) {
  return existsSync(folder) && (!existsSync(output) || statSync(output).mtimeMs < lastChange(folder));
}

// npm writes this file last, so an interrupted install is done again.
if (!existsSync('node_modules/.package-lock.json')) run('npm ci --include=dev');
if (isStale('dist/node/skillreg.js', 'src')) run('npm run --silent build:node -- --no-dts');
if (isStale('dist/web/index.html', 'web')) run('npm run --silent build:web');
