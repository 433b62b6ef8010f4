import type { Manifest as AdapterManifest } from '../../../src/formats/adapter/manifest.ts';
import type { VersionDetail } from '../../../src/formats/api/shapes.ts';
import type { SkillManifest } from '../../../src/formats/artifact/manifest.ts';

/** One version with all that is known of it. */
export type FullRelease = VersionDetail & { name: string };

/** A skill's manifest. Of its fields, an adapter has only the description. */
export function aboutOf(release: FullRelease): Partial<SkillManifest> {
  return isAdapter(release) ? { description: adapterManifestOf(release).description } : release.manifest;
}

export function isAdapter(release: FullRelease): boolean {
  return release.runtime === 'adapter';
}

export function adapterManifestOf(release: FullRelease): AdapterManifest {
  return release.manifest as AdapterManifest;
}
