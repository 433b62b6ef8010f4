import type { Advisory } from '../../formats/api/public-actions.ts';
import type { Limits } from '../../formats/limits.ts';
import type { Entry } from '../project/entry.ts';
import type { Project } from '../project/project.ts';
import type { AdapterCheck } from '../registry/artifacts.ts';
import type { Catalog } from '../registry/catalog.ts';
import { recordRevocations } from '../registry/revocations.ts';

/** What one command works with. */
export interface Session {
  project: Project;
  /** The same catalog for the same address, each with its own token. */
  catalogOf: (registry: string) => Promise<Catalog>;
  limits: Limits;
  force?: boolean;
  requireSignature?: boolean;
  checkAdapter?: AdapterCheck;
  onProgress?: (state: { label: string; done: number; total: number; detail: string }) => void;
}

/** A registry's advisories, or why there are none. */
export type Bulletin = { advisories: Map<string, Advisory>; error?: unknown };

/** Asks each registry for its advisories, and remembers the revocations for good. */
export async function readBulletins(
  { catalogOf }: Pick<Session, 'catalogOf'>,
  sources: readonly Pick<Entry, 'registry'>[],
): Promise<Map<string, Bulletin>> {
  const read = async (registry: string): Promise<[string, Bulletin]> => {
    try {
      const advisories = await (await catalogOf(registry)).advisories();
      recordRevocations(registry, advisories);
      // Oldest first, so that the newest word on a version is the one kept.
      const byVersion = advisories.toReversed().map((row) => [`${row.package}@${row.version}`, row] as const);
      return [registry, { advisories: new Map(byVersion) }];
    } catch (error) {
      return [registry, { advisories: new Map(), error }];
    }
  };
  return new Map(await Promise.all([...new Set(sources.map(({ registry }) => registry))].map(read)));
}
