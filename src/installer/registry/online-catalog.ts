import pLimit, { type LimitFunction } from 'p-limit';
import { RegistryError } from '../../formats/api/errors.ts';
import type { Advisory, Page, PublicOutput } from '../../formats/api/public-actions.ts';
import { isDigest, type Digest } from '../../formats/digest.ts';
import { parsePackageName } from '../../formats/names.ts';
import type { PartKind } from '../adapter/parts.ts';
import { isRecord } from '../files.ts';
import { readRelease, type Release, type SigningKey } from '../release.ts';
import type { Catalog, KeyRing, Listed } from './catalog.ts';
import { ReleaseIndex } from './release-index.ts';

type Paging = { limit: number; cursor?: string };

/** The part of `RegistryClient` that installing needs. */
export interface RegistryApi {
  url: string;
  list(query: Paging & { namespace: string; channel: string }): Promise<Page<PublicOutput<'list'>[number]>>;
  versions(query: Paging & { package: string; channel: string }): Promise<Page<unknown>>;
  advisories(query: Paging): Promise<Page<Advisory>>;
  get(query: { package: string; channel: string }): Promise<{ latest: unknown } | null>;
  version(query: { package: string; version: string }): Promise<unknown>;
  diff(query: { package: string; from: string; to: string }): Promise<unknown>;
  metadata(): Promise<Partial<PublicOutput<'metadata'>> | null>;
  download(query: { package: string; version: string }): Promise<Response>;
  oci(name: string, kind: PartKind, digest: string): Promise<Response>;
}

/** As many downloads as a registry lets one caller run at once. */
const SLOTS = { anonymous: 3, withToken: 8 };
const PAGE_SIZE = 100;
const MAX_PAGES = 2_000;

/** Trusts nothing in an answer: names become paths, and digests become file names. */
export class OnlineCatalog implements Catalog {
  readonly url: string;
  readonly inTurn: LimitFunction;
  readonly #api: RegistryApi;
  readonly #index: ReleaseIndex;
  /** What listings have shown to be the latest, by `name channel`. */
  readonly #listed = new Map<string, Listed>();
  #advisories: Promise<Advisory[]> | undefined;
  #keyRing: Promise<KeyRing> | undefined;

  constructor(api: RegistryApi, hasToken: boolean) {
    this.url = api.url;
    this.inTurn = pLimit(hasToken ? SLOTS.withToken : SLOTS.anonymous);
    this.#api = api;
    this.#index = new ReleaseIndex(api.url);
  }

  advisories(): Promise<Advisory[]> {
    return (this.#advisories ??= collect(this.#pages((paging) => this.#api.advisories(paging))).then(
      (rows) => {
        if (rows.every((row) => isDigest(String(row.artifactDigest)))) return rows;
        throw this.#invalid('advisory');
      },
    ));
  }

  keyRing(): Promise<KeyRing> {
    return (this.#keyRing ??= this.#api.metadata().then((metadata) => {
      const { signingKeys, signingKeyId, signingPublicKey } = metadata ?? {};
      const ring = { ...(signingPublicKey && { [signingKeyId ?? '']: signingPublicKey }), ...signingKeys };
      const keys = Object.entries(ring).map(([id, pem]) => ({
        id,
        publicKey: String(pem).replace(/-----[A-Z ]{1,40}-----|\s/g, ''),
      }));
      return { keys, signs: Boolean(signingPublicKey) };
    }));
  }

  async exact(name: string, version: string): Promise<Release> {
    const release = this.#release(await this.#api.version({ package: name, version }));
    if (release.version.split('+')[0] === version.split('+')[0]) return release;
    throw new RegistryError(
      'ARTIFACT_DIGEST_MISMATCH',
      `Asked for version ${version} of ${name}, the registry answered with version ${release.version}.`,
    );
  }

  async latest(name: string, channel: string): Promise<Release | undefined> {
    // A version never changes, so one that was listed and is known already needs no request.
    const listed = this.#listed.get(`${name} ${channel}`);
    const known = listed && this.#index.find(name, listed.version)?.release;
    if (known && known.artifactDigest === listed.artifactDigest) return { ...known, channel };
    const latest = (await this.#api.get({ package: name, channel }))?.latest;
    return latest ? this.#release(latest) : undefined;
  }

  async versions(name: string, channel: string): Promise<Release[]> {
    const rows = await collect(
      this.#pages((paging) => this.#api.versions({ package: name, channel, ...paging })),
    );
    return rows.map((row) => this.#release(row));
  }

  async *listing(namespace: string, channel: string): AsyncGenerator<Listed[]> {
    for await (const rows of this.#pages((paging) => this.#api.list({ namespace, channel, ...paging }))) {
      yield rows.map(({ name, latest }) => {
        if (parsePackageName(String(name))?.namespace !== namespace || !isRecord(latest)) {
          throw this.#invalid(`package in the list of ${namespace}`);
        }
        const listed = { name, version: latest.version, artifactDigest: latest.artifactDigest };
        this.#listed.set(`${name} ${channel}`, listed);
        return listed;
      });
    }
  }

  diff(name: string, from: string, to: string): Promise<unknown> {
    return this.#api.diff({ package: name, from, to });
  }

  async download(name: string, version: string): Promise<AsyncIterable<Uint8Array>> {
    return this.#bodyOf(await this.#api.download({ package: name, version }));
  }

  async adapterPart(name: string, kind: PartKind, digest: Digest): Promise<AsyncIterable<Uint8Array>> {
    return this.#bodyOf(await this.#api.oci(name, kind, digest));
  }

  remember(name: string, release: Release, keys: SigningKey[]): void {
    this.#index.add(name, { release, keys });
  }

  async *#bodyOf({ body }: Response): AsyncGenerator<Uint8Array> {
    try {
      yield* (body ?? []) as AsyncIterable<Uint8Array>;
    } catch (cause) {
      throw new RegistryError(
        'REGISTRY_UNREACHABLE',
        `The download from ${this.url} broke off before its end (${(cause as Error).message}).`,
        { hint: 'Nothing of it was installed. Try again.', cause },
      );
    }
  }

  async *#pages<Row>(ask: (paging: Paging) => Promise<Page<Row>>): AsyncGenerator<Row[]> {
    const cursors = new Set<string>();
    let cursor: string | undefined;
    do {
      const { data, meta }: Partial<Page<Row>> = await ask({ limit: PAGE_SIZE, cursor });
      if (!Array.isArray(data) || !data.every(isRecord)) throw this.#invalid('list');
      yield data;
      cursor = meta?.nextCursor ?? undefined;
      if (cursor && (cursors.has(cursor) || cursors.add(cursor).size > MAX_PAGES))
        throw this.#invalid('cursor');
    } while (cursor);
  }

  #release(answer: unknown): Release {
    const fields = isRecord(answer) ? { ...answer, signature: answer.registrySignature } : {};
    return readRelease(fields, (field) => this.#invalid(field));
  }

  #invalid(what: string): RegistryError {
    return new RegistryError('INVALID_RESPONSE', `${this.url} answered with an invalid ${what}.`, {
      hint: "Tell the registry's operator.",
    });
  }
}

async function collect<Row>(pages: AsyncIterable<Row[]>): Promise<Row[]> {
  const rows: Row[] = [];
  for await (const page of pages) rows.push(...page);
  return rows;
}
