import { hasCode } from '../../formats/api/errors.ts';
import { keyOf, labelOf, type Entry } from '../project/entry.ts';
import { Project } from '../project/project.ts';
import {
  advisoryAgainst,
  gatherNotices,
  noticeOf,
  quarantineRevoked,
  suspects,
  type Notice,
} from './recall.ts';
import { readBulletins, type Session } from './session.ts';
import { findCurrent } from './survey.ts';

export interface Audit {
  notices: Notice[];
  /** Why a registry could not be asked. */
  errors: unknown[];
}

/** Writes nothing, and waits for no other command, unless there may be something to quarantine. */
export async function audit(session: Session, onWait: () => void): Promise<Audit> {
  const { project } = session;
  const [bulletins, current] = await Promise.all([
    readBulletins(session, project.everything()),
    findCurrent(session, project.entries()),
  ]);
  const quarantined =
    suspects(project).length > 0 ? await Project.change(project.location, onWait, quarantineRevoked) : [];
  const notices = await gatherNotices(session, bulletins, quarantined);

  const unconfirmed = project.entries().filter((entry) => !advisoryAgainst(entry, bulletins));
  const doubts = await Promise.all(
    unconfirmed.map(async (entry) => {
      if (bulletins.get(entry.registry)?.error) return `${entry.registry} gave no advisories.`;
      return current.has(keyOf(entry)) ? undefined : doubtAbout(session, entry);
    }),
  );
  unconfirmed.forEach(
    (entry, index) => doubts[index] && notices.push(noticeOf(entry, 'unknown', doubts[index])),
  );
  const errors = new Set(project.entries().map(({ registry }) => bulletins.get(registry)?.error));
  return { notices, errors: [...errors].filter(Boolean) };
}

/** Advisories leave out what the caller may not see, so silence means nothing until the version is found. */
async function doubtAbout({ catalogOf }: Session, entry: Entry): Promise<string | undefined> {
  const catalog = await catalogOf(entry.registry);
  try {
    const { artifactDigest } = await catalog.inTurn(() => catalog.exact(entry.name, entry.version));
    return artifactDigest === entry.artifactDigest
      ? undefined
      : `The registry has other content as ${labelOf(entry)}.`;
  } catch (error) {
    return hasCode(error, 'PACKAGE_NOT_FOUND', 'VERSION_NOT_FOUND')
      ? `${entry.registry} no longer shows it to you. If it is private, run \`skillreg login\`.`
      : (error as Error).message;
  }
}
