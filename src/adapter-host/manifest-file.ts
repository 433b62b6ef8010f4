import { createReadStream } from 'node:fs';
import type { Manifest } from '../formats/adapter/manifest.ts';
import { collectManifest, parseManifestFromArtifact } from '../formats/adapter/parse.ts';

/** Like `parseManifest`, with the path in its errors. */
export function parseManifestFile(path: string): Promise<Manifest> {
  return parseManifestFromArtifact({ open: readManifestFile }, path);
}

export function readManifestFile(path: string): Promise<Uint8Array> {
  return collectManifest(createReadStream(path));
}
