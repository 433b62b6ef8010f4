import { createHash } from 'node:crypto';
import type { Readable } from 'node:stream';
import { digestOfStream, type Digest } from '../../formats/digest.ts';
import type { BlobStore } from './blob-store.ts';
import { keyOf, type BlobAddress } from './keys.ts';
import { failAsUnavailable } from './storage-error.ts';

/** Passes chunks on one behind, so that the last comes only if `chunks` ends without an error. */
export async function* withholdLast<C extends Uint8Array>(chunks: AsyncIterable<C>): AsyncGenerator<C> {
  let withheld: C | undefined;
  for await (const chunk of chunks) {
    if (chunk.length === 0) continue;
    if (withheld) yield withheld;
    withheld = chunk;
  }
  if (withheld) yield withheld;
}

/** Passes chunks on, and calls `fail` once they prove not to be the expected bytes. */
export async function* verifying<C extends Uint8Array>(
  chunks: Iterable<C> | AsyncIterable<C>,
  expected: { digest: Digest; size: number },
  fail: () => Promise<never>,
): AsyncGenerator<C> {
  const hash = createHash('sha256');
  let size = 0;
  for await (const chunk of chunks) {
    size += chunk.length;
    if (size > expected.size) await fail();
    hash.update(chunk);
    yield chunk;
  }
  if (size !== expected.size || `sha256:${hash.digest('hex')}` !== expected.digest) await fail();
}

/** The chunks of an object that a store has opened. */
export async function* chunksOf(object: Readable): AsyncGenerator<Buffer> {
  try {
    yield* object as AsyncIterable<Buffer>;
  } catch (error) {
    failAsUnavailable(error);
  }
}

export async function examine(
  store: BlobStore,
  blob: BlobAddress,
): Promise<'intact' | 'corrupt' | 'missing'> {
  const object = await store.open(keyOf(blob));
  if (!object) return 'missing';
  return (await digestOfStream(chunksOf(object))) === blob.digest ? 'intact' : 'corrupt';
}
