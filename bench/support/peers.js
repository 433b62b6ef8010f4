import { execFileSync, spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { chmodSync, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { pack } from 'tar-stream';
import { buffer } from 'node:stream/consumers';
import { freePort } from '../../test/support/services.ts';
import { afterFile, tempDir } from '../../test/support/temp.ts';
import { prose, skillFiles, slugOf } from './corpus.js';
import { fetchOk } from './wrk.js';

/** Outside the project, so that Verdaccio is no dependency of it. */
const PEERS = process.env.BENCH_PEERS ?? join(homedir(), '.cache/skill-registry-bench');

async function serve(command, args, port, probe) {
  const child = spawn(command, args, { stdio: ['ignore', 'ignore', 'inherit'] });
  const exited = once(child, 'exit');
  afterFile(() => (child.kill(), exited));
  const url = `http://127.0.0.1:${port}`;
  for (let attempt = 0; attempt < 300; attempt++) {
    if (await fetchOk(url + probe).catch(() => false)) return url;
    await sleep(100);
  }
  throw new Error(`${command} did not start.`);
}

/** One worker that serves these bytes, each under its name. */
export async function startNginx(files) {
  const root = tempDir();
  chmodSync(root, 0o755);
  for (const [name, bytes] of Object.entries(files)) writeFileSync(join(root, name), bytes);
  const port = await freePort();
  const temporary = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map(
    (kind) => `${kind}_temp_path ${root}/tmp;`,
  );
  writeFileSync(
    join(root, 'nginx.conf'),
    `daemon off; worker_processes 1; pid ${root}/pid; events {}
     http { access_log off; sendfile on; keepalive_requests 1000000; ${temporary.join(' ')}
            server { listen 127.0.0.1:${port}; root ${root}; } }`,
  );
  return serve('nginx', ['-e', 'stderr', '-c', join(root, 'nginx.conf')], port, `/${Object.keys(files)[0]}`);
}

/** The same files as the skill, as `npm publish` would send them. */
export async function npmPackage(index, assetBytes) {
  const name = slugOf(index);
  const manifest = { name, version: '1.0.0', description: prose(`about ${index}`, 25) };
  const tar = pack();
  for (const [path, content] of Object.entries({
    ...skillFiles(index, assetBytes),
    'package.json': JSON.stringify(manifest),
  })) {
    tar.entry({ name: `package/${path}` }, content);
  }
  tar.finalize();
  const tarball = gzipSync(await buffer(tar), { level: 1 });
  const file = `${name}-1.0.0.tgz`;
  const dist = {
    shasum: createHash('sha1').update(tarball).digest('hex'),
    tarball: `http://127.0.0.1/${name}/-/${file}`,
  };
  const document = { name, 'dist-tags': { latest: '1.0.0' }, versions: { '1.0.0': { ...manifest, dist } } };
  return { name, file, tarball, document };
}

export function publishToVerdaccio(url, { name, file, tarball, document }) {
  const _attachments = {
    [file]: {
      content_type: 'application/octet-stream',
      data: tarball.toString('base64'),
      length: tarball.length,
    },
  };
  return fetchOk(`${url}/${name}`, {
    method: 'PUT',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ ...document, _attachments }),
  });
}

/** With no uplink and no request log. The first `count` packages are written straight into its storage. */
export async function startVerdaccio(count = 0, assetBytes = 0) {
  const program = join(PEERS, 'node_modules/verdaccio/bin/verdaccio');
  if (!existsSync(program))
    execFileSync('npm', ['install', '--prefix', PEERS, 'verdaccio@6'], { stdio: 'inherit' });
  const storage = tempDir();
  const list = [];
  for (let index = 0; index < count; index++) {
    const { name, file, tarball, document } = await npmPackage(index, assetBytes);
    const time = { created: '2020-01-01T00:00:00.000Z', modified: '2020-01-01T00:00:00.000Z' };
    const stored = {
      ...document,
      time,
      _attachments: { [file]: { version: '1.0.0' } },
      _uplinks: {},
      _distfiles: {},
      _rev: '1-0',
    };
    mkdirSync(join(storage, name));
    writeFileSync(join(storage, name, 'package.json'), JSON.stringify(stored));
    writeFileSync(join(storage, name, file), tarball);
    list.push(name);
  }
  writeFileSync(join(storage, '.verdaccio-db.json'), JSON.stringify({ list, secret: 'x'.repeat(32) }));

  const port = await freePort();
  const config = join(tempDir(), 'config.yaml');
  const settings = {
    storage,
    uplinks: {},
    packages: { '**': { access: '$all', publish: '$all' } },
    middlewares: { audit: { enabled: false } },
    web: { enable: false },
    userRateLimit: { windowMs: 1_000, max: 1_000_000 },
    log: { type: 'stdout', format: 'json', level: 'fatal' },
  };
  writeFileSync(config, JSON.stringify(settings));
  return serve(
    process.execPath,
    [program, '--config', config, '--listen', `127.0.0.1:${port}`],
    port,
    '/-/ping',
  );
}

export function verdaccioPaths(indexes) {
  const names = indexes.map(slugOf);
  return {
    get: names.map((name) => `/${name}`),
    list: ['/-/v1/search?text=skill&size=20'],
    download: names.map((name) => `/${name}/-/${name}-1.0.0.tgz`),
  };
}
