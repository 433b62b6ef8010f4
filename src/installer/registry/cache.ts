import { createHash } from 'node:crypto';
import { appendFileSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { hasCode, RegistryError } from '../../formats/api/errors.ts';
import { hexOf, type Digest } from '../../formats/digest.ts';
import { fileMatches } from '../compare.ts';

import { scratchPath } from '../scratch.ts';
import { tidy } from '../swap.ts';
import { userPath } from '../user-folders.ts';

const DOWNLOAD_ATTEMPTS = 3;

export interface Download {
  /** What the bytes are of, for messages. */
  label: string;
  open(): Promise<AsyncIterable<Uint8Array>>;
  /** Throws once too many bytes have arrived. */
  limit(received: number): void;
}

function blobPath(digest: Digest): string {
  return userPath('CACHE', 'v1', 'sha256', hexOf(digest));
}

export function tidyCache(): Promise<void> {
  return tidy(userPath('CACHE', 'v1', 'sha256'));
}

/** The path of the cached bytes, if they are there and still have that digest. */
export async function findCached(digest: Digest): Promise<string | undefined> {
  const path = blobPath(digest);
  return (await fileMatches(path, { sha256: hexOf(digest), executable: false })) ? path : undefined;
}

/** The same, downloading them first if need be. */
export async function cached(digest: Digest, download: Download): Promise<string> {
  if (await findCached(digest)) return blobPath(digest);
  for (let attempt = 1; ; attempt++) {
    // The request has retries of its own. These are for a body that breaks off.
    const chunks = await download.open();
    try {
      return await store(blobPath(digest), checked(chunks, digest, download));
    } catch (error) {
      if (attempt === DOWNLOAD_ATTEMPTS || !hasCode(error, 'REGISTRY_UNREACHABLE')) throw error;
    }
  }
}

async function store(path: string, chunks: AsyncIterable<Uint8Array>): Promise<string> {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const partial = scratchPath(dirname(path));
  try {
    for await (const chunk of chunks) appendFileSync(partial, chunk, { mode: 0o600 });
    renameSync(partial, path);
    return path;
  } catch (error) {
    rmSync(partial, { force: true });
    throw error;
  }
}

async function* checked(
  chunks: AsyncIterable<Uint8Array>,
  digest: Digest,
  download: Download,
): AsyncGenerator<Uint8Array> {
  const hash = createHash('sha256');
  let received = 0;
  for await (const chunk of chunks) {
    download.limit((received += chunk.length));
    hash.update(chunk);
    yield chunk;
  }
  const found = `sha256:${hash.digest('hex')}`;
  if (found === digest) return;
  throw new RegistryError(
    'ARTIFACT_DIGEST_MISMATCH',
    `The registry sent other bytes for ${download.label}: their artifact digest is ${found}, not ${digest}.`,
    { hint: "Nothing of it was installed. If it happens again, tell the registry's operator." },
  );
}
