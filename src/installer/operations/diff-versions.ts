import { Diff } from '../../formats/api/shapes.ts';
import type { DiffSide } from '../../formats/diff/types.ts';
import { summarize } from '../../formats/package/files.ts';
import type { Entry, Wanted } from '../project/entry.ts';
import { loadSkillFiles } from '../registry/artifacts.ts';
import { findCached } from '../registry/cache.ts';
import type { Catalog } from '../registry/catalog.ts';
import { isAdapter } from '../release.ts';
import type { Session } from './session.ts';

/** The registry's diff; or one made here, since it has none from a version that it withdrew. */
export async function diffVersions(session: Session, from: Entry, to: Wanted): Promise<Diff | undefined> {
  const catalog = await session.catalogOf(to.registry);
  return catalog.inTurn(async () => {
    try {
      return Diff.parse(await catalog.diff(to.name, from.version, to.version));
    } catch {
      return isAdapter(to) ? undefined : diffLocally(session, catalog, from, to).catch(() => undefined);
    }
  });
}

/** Without the old bytes, everything that the new version can do counts as new. */
async function diffLocally({ limits }: Session, catalog: Catalog, from: Entry, to: Wanted): Promise<Diff> {
  const [{ diffPackages }, { scanPackage }] = await Promise.all([
    import('../../formats/diff/diff.ts'),
    import('../../formats/scan/scan.ts'),
  ]);
  const sideOf = async (version: Wanted): Promise<DiffSide> => {
    const files = await loadSkillFiles(catalog, version, limits);
    const { findings } = await scanPackage({ files, unread: [], copiedLinks: [] });
    return { kind: 'skill', files: files.map((file) => ({ ...file, ...summarize(file) })), findings };
  };
  return diffPackages(
    (await findCached(from.artifactDigest)) ? await sideOf(from) : undefined,
    await sideOf(to),
  );
}
