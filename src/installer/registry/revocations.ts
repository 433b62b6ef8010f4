// Every revocation that this user has seen. It lives outside the cache, so clearing that forgets none, and
// is kept by registry, so that one registry can't ban another's packages.
import { existsSync, readFileSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { dirname } from 'node:path';
import type { Advisory } from '../../formats/api/public-actions.ts';
import { hexOf, type Digest } from '../../formats/digest.ts';
import { writeFileAtomically } from '../files.ts';
import { fileNameFor, userPath } from '../user-folders.ts';

/** The file's presence is the record, and its text the reason. */
function recordPath(registry: string, digest: Digest): string {
  return userPath('STATE', 'revoked', fileNameFor(registry), hexOf(digest));
}

export async function recordRevocations(registry: string, advisories: readonly Advisory[]): Promise<void> {
  for (const { status, artifactDigest, reason } of advisories) {
    const path = recordPath(registry, artifactDigest);
    if (status !== 'revoked' || existsSync(path)) continue;
    await mkdir(dirname(path), { recursive: true, mode: 0o700 });
    await writeFileAtomically(path, String(reason ?? ''));
  }
}

export function revocationOf(registry: string, digest: Digest): { reason: string | null } | undefined {
  const path = recordPath(registry, digest);
  return existsSync(path) ? { reason: readFileSync(path, 'utf8') || null } : undefined;
}
