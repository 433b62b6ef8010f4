import type { Advisory } from '../../formats/api/public-actions.ts';
import type { Digest } from '../../formats/digest.ts';
import type { PartKind } from '../adapter/parts.ts';
import type { Release, SigningKey } from '../release.ts';

export interface Listed {
  name: string;
  version: string;
  artifactDigest: string;
}

export interface KeyRing {
  keys: SigningKey[];
  /** Whether new versions get a signature. */
  signs: boolean;
}

/** What the installer asks of one registry. Under `--offline` the cache answers in its place. */
export interface Catalog {
  readonly url: string;
  /** Runs `work` when one of the registry's download slots is free. */
  inTurn<T>(work: () => Promise<T>): Promise<T>;
  /** Asked for once. */
  advisories(): Promise<Advisory[]>;
  /** Asked for once. */
  keyRing(): Promise<KeyRing>;
  exact(name: string, version: string): Promise<Release>;
  latest(name: string, channel: string): Promise<Release | undefined>;
  /** The live versions in a channel, in no order. */
  versions(name: string, channel: string): Promise<Release[]>;
  /** A namespace's skills with their latest versions, a page at a time. */
  listing(namespace: string, channel: string): AsyncIterable<Listed[]>;
  /** As the registry sent it, unchecked. */
  diff(name: string, from: string, to: string): Promise<unknown>;
  /** Unverified bytes. */
  download(name: string, version: string): Promise<AsyncIterable<Uint8Array>>;
  adapterPart(name: string, kind: PartKind, digest: Digest): Promise<AsyncIterable<Uint8Array>>;
  /** Keeps what `--offline` needs to know of a version that was installed. */
  remember(name: string, release: Release, keys: SigningKey[]): void;
}
