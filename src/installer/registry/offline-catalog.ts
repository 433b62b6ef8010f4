import pLimit from 'p-limit';
import { RegistryError } from '../../formats/api/errors.ts';
import type { Advisory } from '../../formats/api/public-actions.ts';
import { isAdapter, type Release, type SigningKey } from '../release.ts';
import { findCached } from './cache.ts';
import type { Catalog, KeyRing, Listed } from './catalog.ts';
import { ReleaseIndex } from './release-index.ts';
import { revocationOf } from './revocations.ts';

const PARALLEL_INSTALLS = 8;

/** Knows the versions that this user has installed from one registry, less those seen revoked. */
export class OfflineCatalog implements Catalog {
  readonly url: string;
  readonly inTurn = pLimit(PARALLEL_INSTALLS);
  readonly #index: ReleaseIndex;
  /** The keys that the versions read so far were verified with. */
  readonly #keys = new Map<string, SigningKey>();

  constructor(url: string) {
    this.url = url;
    this.#index = new ReleaseIndex(url);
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
    const slugs = this.#index.namesUnder(namespace);
    for (const slug of slugs.length > 0 ? slugs : notCached(`${namespace}/*`)) {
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

  remember(): void {
    // Whatever it can offer, it knows already.
  }

  async #live(name: string, channel: string): Promise<Release[]> {
    const inChannel = (await this.#releases(name)).filter((release) => release.channel === channel);
    const live = inChannel.filter((release) => !revocationOf(this.url, release.artifactDigest));
    // With nothing else left, the refusal of a revoked version says more than "not cached".
    return live.length > 0 ? live : inChannel;
  }

  async #releases(name: string): Promise<Release[]> {
    const releases: Release[] = [];
    for (const version of this.#index.namesUnder(name)) {
      const indexed = this.#index.find(name, version);
      if (!indexed || !(await findCached(indexed.release.artifactDigest))) continue;
      releases.push(indexed.release);
      for (const key of indexed.keys) this.#keys.set(key.publicKey, key);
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
