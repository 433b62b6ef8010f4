// What a registry has said against installed versions, and taking revoked ones out of the agents' reach.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { DEFAULT_CHANNEL } from '../../formats/names.ts';
import { SKILL_FILE } from '../../formats/package/paths.ts';
import { inspectCopy, knownVersions } from '../project/copies.ts';
import { keyOf, labelOf, type Entry } from '../project/entry.ts';
import type { Project } from '../project/project.ts';
import { quarantineFolder } from '../quarantine.ts';
import { revocationOf } from '../registry/revocations.ts';
import { isAdapter } from '../release.ts';
import { userPath } from '../user-folders.ts';
import type { Bulletin, Session } from './session.ts';

export interface Notice {
  package: string;
  version: string;
  /** `unknown`: the registry no longer shows this version, so nothing can be said for it. */
  status: 'deprecated' | 'yanked' | 'revoked' | 'unknown';
  reason: string | null;
  /** The copies that this run moved. */
  quarantined: { folder: string; to: string }[];
  /** Copies that could not be moved. */
  stuck: { folder: string; reason: string }[];
  /** The nearest live version, where the lockfile still lists one that was withdrawn. */
  nearest?: string;
}

export function noticeOf(entry: Entry, status: Notice['status'], reason: string | null): Notice {
  return { package: entry.name, version: entry.version, status, reason, quarantined: [], stuck: [] };
}

/** Packages of which some version that was ever installed here has been revoked. */
export function suspects(project: Project): Entry[] {
  return project
    .everything()
    .filter((entry) =>
      knownVersions(project, entry).some((known) => revocationOf(known.registry, known.artifactDigest)),
    );
}

/** Goes by what each folder holds, which is not always what the lockfile says. */
export async function quarantineRevoked(project: Project): Promise<Notice[]> {
  const notices = new Map<string, Notice>();
  const owners = project.owners();
  for (const entry of suspects(project)) {
    for (const [path, folder] of project.copiesOf(entry)) {
      if (keyOf(owners.get(path) ?? entry) !== keyOf(entry)) continue;
      const held = await heldVersion(project, entry, path);
      const revocation = held && revocationOf(held.registry, held.artifactDigest);
      if (!revocation) continue;
      const notice = notices.get(labelOf(held)) ?? noticeOf(held, 'revoked', revocation.reason);
      notices.set(labelOf(held), notice);
      try {
        notice.quarantined.push({
          folder,
          to: await quarantineFolder(path, userPath('STATE', 'quarantine'), notice),
        });
      } catch (error) {
        notice.stuck.push({ folder, reason: (error as Error).message });
      }
    }
  }
  return [...notices.values()];
}

async function heldVersion(project: Project, entry: Entry, path: string): Promise<Entry | undefined> {
  // Two versions can hold the same files. The one last installed is the one that counts.
  const copy = await inspectCopy(project, knownVersions(project, entry)[0] ?? entry, path);
  if (copy.state === 'absent') return undefined;
  // A stranger's lockfile could name any folder. One that we never wrote and that is no skill stays put.
  const isOurs = project.history.of(keyOf(entry)).entries.length > 0;
  return isOurs || isAdapter(entry) || copy.state === 'intact' || existsSync(join(path, SKILL_FILE))
    ? copy.entry
    : undefined;
}

/** Joins what was quarantined with the advisories against what the lockfile lists. */
export async function gatherNotices(
  session: Session,
  bulletins: Map<string, Bulletin>,
  quarantined: readonly Notice[] = [],
): Promise<Notice[]> {
  const notices = new Map(quarantined.map((notice) => [`${notice.package}@${notice.version}`, notice]));
  for (const entry of session.project.entries()) {
    const advisory = advisoryAgainst(entry, bulletins);
    if (!advisory) continue;
    const notice = notices.get(labelOf(entry)) ?? noticeOf(entry, advisory.status, advisory.reason);
    if (notice.status !== 'deprecated' && !bulletins.get(entry.registry)?.error) {
      notice.nearest ??= await nearestLive(session, entry);
    }
    notices.set(labelOf(entry), notice);
  }
  return [...notices.values()];
}

export function advisoryAgainst(
  entry: Pick<Entry, 'registry' | 'name' | 'version' | 'artifactDigest'>,
  bulletins: Map<string, Bulletin>,
): Pick<Notice, 'status' | 'reason'> | undefined {
  const revocation = revocationOf(entry.registry, entry.artifactDigest);
  return revocation
    ? { status: 'revoked', ...revocation }
    : bulletins.get(entry.registry)?.advisories.get(labelOf(entry));
}

/** An offer is a courtesy, so failing to find one is no error. */
export async function nearestLive(
  { catalogOf }: Session,
  { registry, name, version, channel }: Pick<Entry, 'registry' | 'name' | 'version' | 'channel'>,
): Promise<string | undefined> {
  const [catalog, { nearestTo }] = await Promise.all([catalogOf(registry), import('../registry/ranges.ts')]);
  for (const candidate of new Set([channel, DEFAULT_CHANNEL])) {
    try {
      const live = (await catalog.versions(name, candidate)).filter(
        (release) => release.version !== version && !revocationOf(registry, release.artifactDigest),
      );
      if (live.length > 0) return nearestTo(live, version)?.version;
    } catch {
      return undefined;
    }
  }
  return undefined;
}
