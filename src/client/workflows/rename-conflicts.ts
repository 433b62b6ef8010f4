import { hasCode } from '../../formats/api/errors.ts';
import { slugify } from '../../formats/package/slug.ts';
import type { RegistryClient } from '../client.ts';
import type { OnProgress } from './progress.ts';
import { whenFree } from './waiting.ts';

/** Agents refuse a longer skill name. */
const LONGEST_SLUG = 64;
const MOST_NUMBERED = 1_000;

export interface Conflict {
  id: string;
  path: string;
  /** The slug that it asked for and did not get. */
  slug: string | null;
}

/** For `tools/office/pdf`: `pdf`, `office-pdf`, `tools-office-pdf`, then `pdf-2`, `pdf-3` and so on. */
export function* slugsFor({ path, slug }: Omit<Conflict, 'id'>): Generator<string> {
  const segments = path.split('/').map(slugify).filter(Boolean);
  for (let count = 1; count <= segments.length; count++) {
    const joined = segments.slice(-count).join('-');
    if (joined.length <= LONGEST_SLUG) yield joined;
  }
  const stem = segments.at(-1) ?? slug ?? 'skill';
  for (let number = 2; number <= MOST_NUMBERED; number++) {
    yield `${slugify(stem.slice(0, LONGEST_SLUG - `-${number}`.length))}-${number}`;
  }
}

/** Gives each conflict the first free slug made from its folder, and returns the ids of those renamed. */
export async function renameConflicts(
  client: RegistryClient,
  namespace: string,
  conflicts: readonly Conflict[],
  onProgress?: OnProgress,
): Promise<string[]> {
  // `resolve` would hand over a package that has lost its source, and an unrelated folder must not get it.
  const packages = await client.records('skillRegistryPackages').all({ namespace });
  const taken = new Set(packages.map(({ slug }) => slug));

  const rename = async (conflict: Conflict): Promise<boolean> => {
    const { state } = await client.records('skillRegistrySourceItems').get(conflict.id);
    if (state !== 'conflict') return true; // A racing import renamed it.
    for (const slug of slugsFor(conflict)) {
      if (taken.has(slug)) continue;
      taken.add(slug);
      try {
        await whenFree(
          () => client.admin('resolve', { sourceItemId: conflict.id, namespace, slug }),
          onProgress,
        );
        return true;
      } catch (error) {
        if (!hasCode(error, 'PACKAGE_IDENTITY_COLLISION')) throw error;
      }
    }
    return false;
  };

  const renamed: string[] = [];
  for (const [done, conflict] of conflicts.entries()) {
    onProgress?.({ step: 'rename', done, total: conflicts.length });
    if (await rename(conflict)) renamed.push(conflict.id);
  }
  return renamed;
}
