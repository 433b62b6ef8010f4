import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { tempDir } from '../../test/support/temp.ts';

/** Below the most leases that one address can be given. */
const CONNECTIONS = 16;

/** Requests a second. Several paths are asked in turn, each made unique so that no cached response serves it. */
export async function load(origin, paths, seconds, connections = CONNECTIONS) {
  const args = [
    '--threads',
    '1',
    '--connections',
    connections,
    '--duration',
    `${seconds}s`,
    '--timeout',
    '30s',
  ];
  if (paths.length > 1) {
    const list = join(tempDir(), 'paths');
    writeFileSync(list, paths.join('\n'));
    args.push('--script', join(import.meta.dirname, 'rotate.lua'), origin, '--', list);
  } else {
    args.push(origin + paths[0]);
  }
  const { stdout } = await promisify(execFile)('wrk', args.map(String));
  // No request is conditional and nothing redirects, so what wrk counts as good is a 200.
  return /Non-2xx|Socket errors/.test(stdout) ? NaN : Number(/Requests\/sec:\s*([\d.]+)/.exec(stdout)[1]);
}

export async function fetchOk(url, init) {
  const response = await fetch(url, init);
  const body = Buffer.from(await response.arrayBuffer());
  if (!response.ok) throw new Error(`${url} answered ${response.status}: ${body}`);
  return body;
}
