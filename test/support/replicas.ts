// Real `skillreg serve` processes on shared backends.
import { expect } from 'vitest';
import { RegistryClient } from '../../src/client/index.ts';
import { digestOf } from '../../src/formats/digest.ts';
import { startCli } from './cli.ts';
import { makeRepository, skillMd } from './git.ts';
import { freePort, has, startPostgres, startRedis, startS3 } from './services.ts';
import { afterFile, tempDir } from './temp.ts';

const ADMIN_TOKEN = 'admin-token-of-the-replica-tests-0123456789';
const GENEROUS = '100000/60';

export const hasSharedBackends = has.postgres && has.redis && has.s3;
/** For `expect.poll`, on a busy machine. */
export const PATIENTLY = { timeout: 60_000, interval: 100 };

/** The servers, and `env`: the settings that make a replica of them. */
export async function startSharedBackends() {
  const [postgres, redis, s3] = await Promise.all([startPostgres(), startRedis(), startS3()]);
  const env = {
    ...s3.env,
    LOCK_ADAPTER_DEFAULT: 'redis',
    SKILL_REGISTRY_DATABASE_URL: postgres.url,
    SKILL_REGISTRY_RATE_LIMIT_STORE: 'redis',
    SKILL_REGISTRY_REDIS_URL: redis.url,
    SKILL_REGISTRY_REQUIRE_DISTRIBUTED_BACKENDS: 'true',
    SKILL_REGISTRY_STORAGE_URL: s3.url,
  };
  return { postgres, redis, s3, env };
}

/** `admin` is a client with the admin token; `fetch` calls a public action with none. */
export async function startReplica(settings) {
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const env = {
    SKILL_REGISTRY_ADMIN_TOKEN: ADMIN_TOKEN,
    SKILL_REGISTRY_DATA_DIR: tempDir(),
    SKILL_REGISTRY_PUBLIC_ENABLED: 'true',
    SKILL_REGISTRY_RATE_LIMIT_CATALOG: GENEROUS,
    SKILL_REGISTRY_RATE_LIMIT_DETAIL: GENEROUS,
    SKILL_REGISTRY_RATE_LIMIT_DOWNLOAD: GENEROUS,
    ...settings,
  };
  const { child, finished } = startCli(['serve', '--port', String(port)], { env });
  const kill = () => (child.kill('SIGKILL'), finished);
  afterFile(kill);
  const statusOf = async (path) => (await fetch(url + path)).status;
  const exit = await Promise.race([expect.poll(() => statusOf('/healthz'), PATIENTLY).toBe(200), finished]);
  if (child.exitCode !== null) throw new Error(`The replica did not start:\n${exit.stdout}${exit.stderr}`);

  return {
    url,
    env,
    child,
    kill,
    statusOf,
    admin: new RegistryClient({ url, token: ADMIN_TOKEN }),
    fetch: (action, query = {}, options) =>
      fetch(`${url}/api/skillRegistryPublic:${action}?${new URLSearchParams(query)}`, options),
  };
}

export function skillFiles(slugs, description) {
  return Object.fromEntries(slugs.map((slug) => [`${slug}/SKILL.md`, skillMd(slug, description)]));
}

export async function connectSource({ admin }, namespace, files) {
  const repository = makeRepository(files);
  const { sourceId } = await admin.admin('connectRepository', { url: repository.url, namespace });
  return { repository, sourceId };
}

export async function syncItems({ admin }, sourceId) {
  await admin.admin('sync', { sourceId });
  return admin.records('skillRegistrySourceItems').all({ sourceId });
}

/** Returns the versions. */
export async function publishFiles(replica, namespace, files) {
  const { sourceId } = await connectSource(replica, namespace, files);
  const sourceItemIds = (await syncItems(replica, sourceId)).map(({ id }) => id);
  const results = await replica.admin.admin('publishBatch', { sourceItemIds });
  expect(results.filter(({ status }) => status !== 'published')).toEqual([]);
  return results;
}

export const download = (replica, version, options) =>
  replica.fetch('download', { package: version.package, version: version.version }, options);

export async function expectDownload(replica, version) {
  const response = await download(replica, version);
  const digest = digestOf(Buffer.from(await response.arrayBuffer()));
  expect([response.status, digest]).toEqual([200, version.artifactDigest]);
}

/** The status and the error's code, if there is one. */
export async function outcomeOf(request) {
  const response = await request;
  const body = await response.text();
  return response.ok ? [response.status] : [response.status, JSON.parse(body).errors[0].code];
}
