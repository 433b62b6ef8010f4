import { createHash } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import { RegistryError } from '../../formats/api/errors.ts';
import { hexOf, type Digest } from '../../formats/digest.ts';

export type PartKind = 'manifests' | 'blobs';

/** Opens an OCI manifest or blob of one package, from a registry or a cache. Its bytes are not trusted. */
export type FetchPart = (kind: PartKind, digest: Digest) => Promise<AsyncIterable<Uint8Array>>;

/** Passes a part's bytes on, and throws at the end if they are not the digest's. Use them only after that. */
export async function* streamPart(
  fetchPart: FetchPart,
  kind: PartKind,
  digest: Digest,
  maxBytes: number,
): AsyncGenerator<Uint8Array> {
  const hash = createHash('sha256');
  let size = 0;
  for await (const chunk of await fetchPart(kind, digest)) {
    size += chunk.length;
    if (size > maxBytes) throw mismatch(`More than the expected ${maxBytes} bytes arrived for ${digest}.`);
    hash.update(chunk);
    yield chunk;
  }
  const received = hash.digest('hex');
  if (received !== hexOf(digest))
    throw mismatch(`The bytes that arrived for ${digest} have the digest sha256:${received}.`);
}

export function readPart(...part: Parameters<typeof streamPart>): Promise<Uint8Array> {
  return buffer(streamPart(...part));
}

export function mismatch(message: string): RegistryError {
  return new RegistryError('ARTIFACT_DIGEST_MISMATCH', message, {
    hint: "The adapter was not installed. If it happens again, tell the registry's operator.",
  });
}
