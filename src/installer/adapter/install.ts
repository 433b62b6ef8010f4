import { mkdir, open, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Manifest } from '../../formats/adapter/manifest.ts';
import { scratchPath } from '../scratch.ts';
import { tidy } from '../swap.ts';
import { adapterFileName } from './location.ts';
import { streamPart, type FetchPart } from './parts.ts';
import type { ResolvedAdapter } from './resolve.ts';

export interface InstallAdapterOptions {
  directory: string;
  /** Runs on the verified binary before it takes its place. If it throws, nothing is installed. */
  check?: (binary: string, manifest: Manifest) => Promise<unknown>;
}

/**
 * Streams the binary beside its target, then swaps it in with one rename: a host finds the whole old binary
 * or the whole new one. Whether an existing file may be replaced is for the caller to settle. Returns its path.
 */
export async function installAdapter(
  { manifest, binary }: ResolvedAdapter,
  fetchPart: FetchPart,
  { directory, check }: InstallAdapterOptions,
): Promise<string> {
  await tidy(directory);
  const fileName = adapterFileName(manifest.name);
  const staging = scratchPath(directory);
  await mkdir(staging, { recursive: true });
  try {
    const [staged, target] = [join(staging, fileName), join(directory, fileName)];
    await writeExecutable(staged, streamPart(fetchPart, 'blobs', binary.digest, binary.size));
    await check?.(staged, manifest);
    await rename(staged, target);
    return target;
  } finally {
    await rm(staging, { recursive: true, force: true });
  }
}

async function writeExecutable(path: string, content: AsyncIterable<Uint8Array>): Promise<void> {
  const file = await open(path, 'wx', 0o755);
  try {
    await writeFile(file, content);
    await file.sync();
  } finally {
    await file.close();
  }
}
