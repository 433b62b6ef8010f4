import { existsSync } from 'node:fs';
import { mkdir, readdir, readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import pLimit from 'p-limit';
import { RegistryError } from '../../formats/api/errors.ts';
import type { Advisory } from '../../formats/api/public-actions.ts';
import { unlessMissing, writeFileAtomically } from '../files.ts';
import { isAdapter, readRelease, type Release, type SigningKey } from '../release.ts';
import { fileNameFor, userPath } from '../user-folders.ts';
import { findCached } from './cache.ts';
import type { Catalog, KeyRing, Listed } from './catalog.ts';
import { revocationOf } from './revocations.ts';

const PARALLEL_INSTALLS = 8;

function indexPath(url: string, ...segments: string[]): string {
  return userPath('CACHE', 'v1', 'releases', fileNameFor(url), ...segments);
}

export async function rememberRelease(
  url: string,
  name: string,
  release: Release,
  keys: SigningKey[],
): Promise<void> {
  const path = indexPath(url, name, `${release.version}.json`);
  const text = JSON.stringify({ ...release, keys });
  if (existsSync(path) && (await readFile(path, 'utf8')) === text) return;
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  await writeFileAtomically(path, text);
}

/** Knows the versions that this user has installed from one registry, less those seen revoked. */
export class OfflineCatalog implements Catalog {
  readonly url: string;
  readonly inTurn = pLimit(PARALLEL_INSTALLS);
  /** The keys that the versions read so far were verified with. */
  readonly #keys = new Map<string, SigningKey>();

  constructor(url: string) {
    this.url = url;
  }

  advisories(): Promise<Advisory[]> {
    return Promise.resolve([]);
  }

  keyRing(): Promise<KeyRing> {
    return Promise.resolve({ keys: [...this.#keys.values()], signs: this.#keys.size > 0 });
  }

  async exact(name: string, version: string): Promise<Release> {
    const release = (await this.#releases(name)).find((cached) => cached.version === version);
    return release ?? notCached(`${name}@${version}`);
  }

  async latest(name: string, channel: string): Promise<Release> {
    return (await highest(await this.versions(name, channel))) ?? notCached(name);
  }

  async versions(name: string, channel: string): Promise<Release[]> {
    const releases = await this.#live(name, channel);
    return releases.length > 0 ? releases : notCached(name);
  }

  async *listing(namespace: string, channel: string): AsyncGenerator<Listed[]> {
    for (const slug of (await unlessMissing(readdir(indexPath(this.url, namespace)))) ??
      notCached(`${namespace}/*`)) {
      const name = `${namespace}/${slug}`;
      const latest = await highest(await this.#live(name, channel));
      if (latest && !isAdapter(latest)) yield [{ name, ...latest }];
    }
  }

  diff(name: string): never {
    return notCached(name);
  }

  download(name: string, version: string): never {
    return notCached(`${name}@${version}`);
  }

  adapterPart(name: string): never {
    return notCached(name);
  }

  remember(): Promise<void> {
    return Promise.resolve();
  }

  async #live(name: string, channel: string): Promise<Release[]> {
    const inChannel = (await this.#releases(name)).filter((release) => release.channel === channel);
    const live = inChannel.filter((release) => !revocationOf(this.url, release.artifactDigest));
    // With nothing else left, the refusal of a revoked version says more than "not cached".
    return live.length > 0 ? live : inChannel;
  }

  async #releases(name: string): Promise<Release[]> {
    const directory = indexPath(this.url, name);
    const releases: Release[] = [];
    for (const file of (await unlessMissing(readdir(directory))) ?? []) {
      try {
        const stored = JSON.parse(await readFile(join(directory, file), 'utf8')) as { keys: SigningKey[] };
        const release = readRelease(stored, Error);
        if (await findCached(release.artifactDigest)) releases.push(release);
        for (const key of stored.keys) this.#keys.set(key.publicKey, key);
      } catch {
        // A damaged record is one that the cache does not hold.
      }
    }
    return releases;
  }
}

async function highest(releases: Release[]): Promise<Release | undefined> {
  return (await import('./ranges.ts')).ascending(releases).at(-1);
}

function notCached(what: string): never {
  throw new RegistryError('NOT_CACHED', `The cache holds no intact copy of ${what}.`, {
    hint: 'Install it once without --offline.',
  });
}
