import { RegistryError } from '../../formats/api/errors.ts';
import { labelOf, type Entry } from '../project/entry.ts';
import { nearestLive, type Notice } from './recall.ts';
import type { Session } from './session.ts';

/** Says why a yanked or revoked version can't be had, and what to take instead. */
export async function withdrawn(
  session: Session,
  wanted: Pick<Entry, 'registry' | 'name' | 'version' | 'channel'>,
  { status, reason }: Pick<Notice, 'status' | 'reason'>,
): Promise<RegistryError> {
  const nearest = await nearestLive(session, wanted);
  const hint = nearest
    ? `The nearest live version is ${nearest}: skillreg install ${wanted.name}@${nearest}`
    : `\`skillreg info ${wanted.name}\` shows which versions there are.`;
  return new RegistryError(
    status === 'revoked' ? 'VERSION_REVOKED' : 'VERSION_NOT_FOUND',
    `${labelOf(wanted)} was ${status}${reason ? `: ${reason}` : '.'}`,
    { hint },
  );
}
