// Puts one version into its folders: verify, then look at what is there, then swap.
import { existsSync } from 'node:fs';
import { RegistryError } from '../../formats/api/errors.ts';
import { editsConflict, inspectCopy, knownVersions, type Copy } from '../project/copies.ts';
import { keyOf, labelOf, sameFiles, type Entry, type Wanted } from '../project/entry.ts';
import { LOCKFILE_NAME } from '../project/lockfile.ts';
import type { Project } from '../project/project.ts';
import { loadArtifact, type Artifact } from '../registry/artifacts.ts';
import { isAdapter } from '../release.ts';
import { removeFolder } from '../swap.ts';
import type { Session } from './session.ts';

const RELEASE_FIELDS = [
  'registry',
  'version',
  'runtime',
  'entrypoint',
  'artifactDigest',
  'manifestDigest',
] as const;

export interface Placement {
  entry: Entry;
  /** Whether any folder changed. */
  wrote: boolean;
}

/** `paths` maps each path to its folder in the lockfile. Touches none of them if one is in the way. */
export async function place(
  session: Session,
  wanted: Wanted,
  paths: Map<string, string>,
): Promise<Placement> {
  const { project } = session;
  let loading: Promise<Artifact> | undefined;
  const artifact = async (): Promise<Artifact> =>
    (loading ??= loadArtifact(await session.catalogOf(wanted.registry), wanted, session.limits));

  // What this machine verified before needs no second download. A lockfile's word alone is not enough.
  const verified = project.history
    .of(keyOf(wanted))
    .entries.find((past) => RELEASE_FIELDS.every((field) => past[field] === wanted[field]));
  const { files } = verified ?? (await artifact());
  if (wanted.files && !sameFiles(wanted.files, files)) {
    throw new RegistryError(
      'ARTIFACT_DIGEST_MISMATCH',
      `The file hashes in ${LOCKFILE_NAME} are not those of ${labelOf(wanted)}.`,
      {
        hint: 'Restore the lockfile from version control.',
      },
    );
  }
  const entry: Entry = { ...wanted, files };

  const stale: string[] = [];
  let anyPresent = false;
  for (const [path, folder] of paths) {
    const copy = await inspectCopy(project, entry, path);
    if (copy.state === 'edited' && !session.force) throw conflict(project, entry, path, folder, copy);
    const isCurrent = copy.state === 'intact' && copy.entry === entry;
    if (!isCurrent || (session.checkAdapter && isAdapter(entry))) stale.push(path);
    anyPresent ||= copy.state !== 'absent';
  }
  if (stale.length > 0) await artifact();

  const before = project.history.of(keyOf(entry));
  project.history.update(keyOf(entry), {
    entries: stacked(
      anyPresent || project.lockfile.packages.has(keyOf(entry)) ? before.entries : [],
      project,
      entry,
    ),
    folders: [...new Set([...before.folders, ...paths.values()])],
    refusedUnsigned: undefined,
  });
  for (const path of stale) {
    try {
      // One rename can't put a binary where a folder is.
      if (isAdapter(entry) && existsSync(`${path}/`)) await removeFolder(path);
      await (await artifact()).placeAt(path, session.checkAdapter);
    } catch (error) {
      if (path === stale[0]) project.history.update(keyOf(entry), before);
      throw error;
    }
  }
  return { entry, wrote: stale.length > 0 };
}

/** The versions that `rollback` walks down, with `entry` on top and the one it replaces beneath it. */
function stacked(past: readonly Entry[], project: Project, entry: Entry): Entry[] {
  const locked = project.lockfile.packages.get(keyOf(entry));
  const isKnown = past.some(({ artifactDigest }) => artifactDigest === locked?.artifactDigest);
  const stack = [...past, ...(locked && !isKnown ? [locked] : [])];
  if (stack.at(-1)?.artifactDigest === entry.artifactDigest) stack.pop();
  return [...stack, entry];
}

function conflict(
  project: Project,
  entry: Entry,
  path: string,
  folder: string,
  copy: Extract<Copy, { state: 'edited' }>,
): RegistryError {
  const [last] = knownVersions(project, entry);
  const locked = project.lockfile.packages.get(keyOf(entry)) ?? last;
  if (locked && project.copiesOf(locked).has(path)) return editsConflict(folder, copy.changes);
  return new RegistryError('INSTALL_CONFLICT', `${folder} exists, and skillreg did not install it.`, {
    hint: 'Choose another name with --as NAME, or replace it with --force.',
  });
}
