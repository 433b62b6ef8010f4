import { createReadStream, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { hexOf } from '../../formats/digest.ts';
import { enforceLimit, type Limits } from '../../formats/limits.ts';
import { summarize } from '../../formats/package/files.ts';
import type { PackageFile } from '../../formats/package/types.ts';
import type { InstallAdapterOptions } from '../adapter/install.ts';
import { readPart, type FetchPart } from '../adapter/parts.ts';
import type { ExpectedFile } from '../compare.ts';
import { labelOf, type Wanted } from '../project/entry.ts';
import { isAdapter } from '../release.ts';
import { replaceFolder } from '../swap.ts';
import { cached } from './cache.ts';
import type { Catalog } from './catalog.ts';

export type AdapterCheck = InstallAdapterOptions['check'];

/** A version whose bytes agree with everything that was stated about it. */
export interface Artifact {
  files: ExpectedFile[];
  /** Replaces whatever is at `path`. */
  placeAt(path: string, check?: AdapterCheck): Promise<unknown>;
}

/** Loaded once, and only by a command that has something to unpack. */
let verifier: Promise<typeof import('../../formats/artifact/verify.ts')> | undefined;

export async function loadArtifact(catalog: Catalog, wanted: Wanted, limits: Limits): Promise<Artifact> {
  if (isAdapter(wanted)) return loadAdapter(catalog, wanted, limits);
  const files = await loadSkillFiles(catalog, wanted, limits);
  return { files: files.map(summarize), placeAt: (path) => replaceFolder(path, files) };
}

export async function loadSkillFiles(
  catalog: Catalog,
  wanted: Wanted,
  limits: Limits,
): Promise<PackageFile[]> {
  const label = labelOf(wanted);
  const [path, { verifySkill }] = await Promise.all([
    cached(wanted.artifactDigest, {
      label,
      open: () => catalog.download(wanted.name, wanted.version),
      limit: (received) =>
        enforceLimit(limits, 'MAX_ARTIFACT_BYTES', received, `The download of ${label} so far`),
    }),
    (verifier ??= import('../../formats/artifact/verify.ts')),
  ]);
  return (await verifySkill(readFileSync(path), wanted, limits)).files;
}

async function loadAdapter(catalog: Catalog, wanted: Wanted, limits: Limits): Promise<Artifact> {
  const [{ OCI_TITLE, parseOciManifest }, { resolveAdapter }, { installAdapter }] = await Promise.all([
    import('../../formats/adapter/oci.ts'),
    import('../adapter/resolve.ts'),
    import('../adapter/install.ts'),
  ]);
  const label = labelOf(wanted);
  const fetchPart: FetchPart = async (kind, digest) =>
    createReadStream(
      await cached(digest, {
        label,
        open: () => catalog.adapterPart(wanted.name, kind, digest),
        limit: (received) =>
          enforceLimit(limits, 'MAX_ADAPTER_FILE_BYTES', received, `The download of ${label} so far`),
      }),
    );
  const resolved = await resolveAdapter(wanted, fetchPart, limits);
  const { layers } = parseOciManifest(
    await readPart(fetchPart, 'manifests', wanted.artifactDigest, Infinity),
  );
  return {
    files: layers.map(({ annotations, digest }) => {
      const path = annotations[OCI_TITLE] ?? digest;
      return { path, sha256: hexOf(digest), executable: path.startsWith('bin/') };
    }),
    placeAt: (path, check) => installAdapter(resolved, fetchPart, { directory: dirname(path), check }),
  };
}
