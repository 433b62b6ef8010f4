import { hexOf, type Digest } from '../../formats/digest.ts';

export interface BlobAddress {
  digest: Digest;
  incarnation: number;
}

const KEY = /^([0-9a-f]{64})(?:\.([1-9]\d{0,14}))?$/;

export function keyOf({ digest, incarnation }: BlobAddress): string {
  return incarnation === 0 ? hexOf(digest) : `${hexOf(digest)}.${incarnation}`;
}

/** Undefined for a name that is not one of ours. */
export function parseKey(key: string): BlobAddress | undefined {
  const match = KEY.exec(key);
  return match ? { digest: `sha256:${match[1]}`, incarnation: Number(match[2] ?? 0) } : undefined;
}

export function lockNameOf(digest: Digest): string {
  return `blob:${digest}`;
}
