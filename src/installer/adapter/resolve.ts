import { formatPlatform, type Manifest } from '../../formats/adapter/manifest.ts';
import { OCI_TITLE, parseOciManifest } from '../../formats/adapter/oci.ts';
import { platformOfBinary } from '../../formats/adapter/package.ts';
import { MAX_MANIFEST_BYTES, parseValidManifest } from '../../formats/adapter/parse.ts';
import { fullVersion } from '../../formats/adapter/version.ts';
import { RegistryError } from '../../formats/api/errors.ts';
import type { Digest } from '../../formats/digest.ts';
import { enforceLimit, type Limits } from '../../formats/limits.ts';
import { ADAPTER_FILE } from '../../formats/package/paths.ts';
import { hostPlatform } from './location.ts';
import { mismatch, readPart, type FetchPart } from './parts.ts';

/** The size that the OCI distribution specification asks clients to accept. */
const MAX_OCI_MANIFEST_BYTES = 4 * 1024 * 1024;

/** What the catalog or the lockfile records of a version, and what its signature covers. */
export interface AdapterRelease {
  /** `namespace/slug`. */
  name: string;
  version: string;
  artifactDigest: Digest;
  manifestDigest: Digest;
}

export interface ResolvedAdapter {
  manifest: Manifest;
  platform: string;
  binary: { digest: Digest; size: number };
}

/** Follows the digests from a release to one platform's binary, checking each link. Writes nothing. */
export async function resolveAdapter(
  release: AdapterRelease,
  fetchPart: FetchPart,
  limits: Limits,
  platform = hostPlatform(),
): Promise<ResolvedAdapter> {
  const { layers } = parseOciManifest(
    await readPart(fetchPart, 'manifests', release.artifactDigest, MAX_OCI_MANIFEST_BYTES),
  );
  const manifestLayer = layers.find((layer) => layer.annotations[OCI_TITLE] === ADAPTER_FILE);
  assertAgrees(release, `digest of ${ADAPTER_FILE}`, manifestLayer?.digest, release.manifestDigest);

  const manifestBytes = await readPart(fetchPart, 'blobs', release.manifestDigest, MAX_MANIFEST_BYTES);
  const manifest = parseValidManifest(manifestBytes, `The ${ADAPTER_FILE} of ${release.name}`);
  assertAgrees(release, 'name', manifest.name, release.name.split('/')[1]);
  assertAgrees(release, 'version', fullVersion(manifest.version), release.version);

  const platforms = new Set(manifest.platforms.map(formatPlatform));
  if (!platforms.has(platform)) {
    throw new RegistryError(
      'PLATFORM_UNSUPPORTED',
      `${release.name}@${release.version} has no binary for ${platform}, only for ${[...platforms].join(', ')}. Its source is at ${manifest.source_url}`,
      { hint: `Build it from source, or ask its author to publish ${platform}.` },
    );
  }
  const [binary, ...others] = layers.filter(
    (layer) => platformOfBinary(layer.annotations[OCI_TITLE]) === platform,
  );
  if (!binary || others.length > 0) {
    throw new RegistryError(
      'INVALID_MANIFEST',
      `${release.name}@${release.version} does not hold exactly one binary for ${platform}.`,
    );
  }
  enforceLimit(limits, 'MAX_ADAPTER_FILE_BYTES', binary.size, `The size of ${binary.annotations[OCI_TITLE]}`);
  return { manifest, platform, binary: { digest: binary.digest, size: binary.size } };
}

function assertAgrees(
  release: AdapterRelease,
  what: string,
  found: string | undefined,
  expected: string | undefined,
): void {
  if (found === expected) return;
  throw mismatch(
    `The artifact of ${release.name}@${release.version} gives the ${what} as ${found ?? 'nothing'}, not ${expected}.`,
  );
}
