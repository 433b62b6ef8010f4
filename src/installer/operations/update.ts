import { hasCode } from '../../formats/api/errors.ts';
import { keyOf, LATEST, type Entry, type Wanted } from '../project/entry.ts';
import type { Catalog } from '../registry/catalog.ts';
import { isOlder } from '../registry/ranges.ts';
import { isExactVersion, type Release } from '../release.ts';
import { apply, type Job, type Report } from './apply.ts';
import { admit, chooseRelease } from './choose.ts';
import { diffVersions } from './diff-versions.ts';
import { advisoryAgainst, gatherNotices, type Notice } from './recall.ts';
import { readBulletins, type Bulletin, type Session } from './session.ts';
import { findCurrent } from './survey.ts';

export interface Outlook {
  entry: Entry;
  /** What `update` would install. */
  wanted?: Wanted;
  /** The channel's latest, whatever the request allows. */
  latest?: string;
  error?: unknown;
}

export async function update(session: Session, entries: readonly Entry[]): Promise<Report> {
  const current = await findCurrent(session, entries);
  const jobs = entries.map((entry): Job => ({
    name: keyOf(entry),
    registry: entry.registry,
    async choose(catalog, bulletins) {
      const release = current.has(keyOf(entry)) ? undefined : await nextRelease(catalog, entry, bulletins);
      return release ? admit(session, moved(entry, release)) : undefined;
    },
  }));
  const report = await apply(session, jobs, { record: true });
  await Promise.all(
    report.changes.map(async (change, index) => {
      change.previous ??= entries[index];
      if (change.entry && change.previous)
        change.diff = await diffVersions(session, change.previous, change.entry);
    }),
  );
  return report;
}

/** What `update` would do. Changes no folder and no lockfile. */
export async function lookAhead(
  session: Session,
  entries: readonly Entry[],
): Promise<{ outlooks: Outlook[]; notices: Notice[] }> {
  const [bulletins, current] = await Promise.all([
    readBulletins(session, entries),
    findCurrent(session, entries),
  ]);
  const look = async (entry: Entry): Promise<Outlook> => {
    if (current.has(keyOf(entry))) return { entry, latest: entry.version };
    try {
      const catalog = await session.catalogOf(entry.registry);
      return await catalog.inTurn(async () => {
        const release = await nextRelease(catalog, entry, bulletins);
        const latest =
          entry.request === LATEST ? (release ?? entry) : await catalog.latest(entry.name, entry.channel);
        return { entry, wanted: release && moved(entry, release), latest: latest?.version };
      });
    } catch (error) {
      return { entry, error };
    }
  };
  return { outlooks: await Promise.all(entries.map(look)), notices: await gatherNotices(session, bulletins) };
}

/** The best version within the request. It is an older one only if the installed one was withdrawn. */
async function nextRelease(
  catalog: Catalog,
  entry: Entry,
  bulletins: Map<string, Bulletin>,
): Promise<Release | undefined> {
  if (isExactVersion(entry.request)) return undefined;
  const status = advisoryAgainst(entry, bulletins)?.status;
  const release = await chooseRelease(catalog, entry).catch((error: unknown) => {
    // Everything in the channel may have been promoted or withdrawn, which leaves nothing to move to.
    if (!hasCode(error, 'VERSION_NOT_FOUND')) throw error;
  });
  if (!release || release.artifactDigest === entry.artifactDigest) return undefined;
  return isOlder(release.version, entry.version) && status !== 'yanked' && status !== 'revoked'
    ? undefined
    : release;
}

function moved({ name, as, registry, request, channel, folders }: Entry, release: Release): Wanted {
  return { name, as, registry, request, ...release, channel, folders };
}
