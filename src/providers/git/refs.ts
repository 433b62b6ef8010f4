import { RefNotFound, unavailable } from './failures.ts';
import type { Remote } from './remote.ts';

export type ObjectFormat = 'sha1' | 'sha256';

/** What a source's ref stands for at the remote. */
export interface Target {
  /** The commit's id; abbreviated if it was given that way. */
  id: string;
  /** The full name of the ref that points at it, if it was given by name. */
  refName?: string;
  format: ObjectFormat;
}

const BRANCHES = 'refs/heads/';
const BRANCHES_IN_A_HINT = 10;

export function isFullCommitId(text: string): boolean {
  return /^(?:[0-9a-f]{40}|[0-9a-f]{64})$/.test(text);
}

export function formatOf(fullId: string): ObjectFormat {
  return fullId.length === 64 ? 'sha256' : 'sha1';
}

/** `ref` is a branch, a tag, a full ref name or a commit id. It is only looked up, and never given to git. */
export async function resolveRef(remote: Remote, ref = 'HEAD'): Promise<Target> {
  const { url } = remote.location;
  const isFullName = ref === 'HEAD' || ref.startsWith('refs/');
  const refs = await remote.listRefs(isFullName ? 'all' : 'branches-and-tags');
  const [anyId] = refs.values();
  if (anyId === undefined) {
    throw unavailable(
      `The repository ${url} is empty: it has no ref with a commit.`,
      'Commit and push, then sync again.',
    );
  }
  const format = formatOf(anyId);
  const hex = ref.toLowerCase();
  // Before the names, so that nobody can move a pinned source by naming a branch after its commit.
  if (isFullCommitId(hex)) return { id: hex, format };

  const branches = [...refs.keys()].filter((name) => name.startsWith(BRANCHES));
  // A bare repository's HEAD often names a branch that was never pushed.
  const headless = ref === 'HEAD' && !refs.has(ref) && branches.length === 1;
  const names = headless ? branches : isFullName ? [ref] : [BRANCHES + ref, `refs/tags/${ref}`];
  const [found, other] = names.flatMap((refName) => {
    const id = refs.get(refName);
    return id === undefined ? [] : [{ id, refName, format }];
  });
  if (found && other && found.id !== other.id) {
    throw unavailable(
      `The ref ${ref} is both a branch and a tag of ${url}.`,
      `Use ${found.refName} or ${other.refName}.`,
    );
  }
  if (found) return found;
  if (/^[0-9a-f]{4,63}$/.test(hex)) return { id: hex, format };

  const shown = branches.slice(0, BRANCHES_IN_A_HINT).map((name) => name.slice(BRANCHES.length));
  const choices = shown.length > 0 ? ` Its branches include: ${shown.join(', ')}.` : '';
  throw new RefNotFound(
    `The ref ${ref} was not found in ${url}.`,
    `Name a branch, a tag or a commit.${choices}`,
  );
}
