// A mirror is a bare repository without refs. It holds the files of each commit that was synced, and an empty
// marker, `commits/<id>`, written once they are all there.
//
// Every fetch has a throwaway repository for its refs and lock files, and shares only `objects/`, to which git
// adds whole packs by renaming. So fetches need no lock, and one that is killed leaves nothing in the next one's way.
import { randomUUID } from 'node:crypto';
import { mkdir, mkdtemp, readdir, rename, stat, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { removeAll, removeLeftovers } from '../leftovers.ts';
import { RefNotFound, unavailable, unexplained } from './failures.ts';
import { runGit, type GitCommand } from './process.ts';
import { isFullCommitId, type ObjectFormat, type Target } from './refs.ts';
import type { Remote } from './remote.ts';

const FETCHED = 'refs/fetched';
const ALL_HISTORY = ['+refs/heads/*:refs/heads/*', '+refs/tags/*:refs/tags/*'];
/** How many of our latest commits the remote is told about, so that it sends only what differs from them. */
const COMMITS_OFFERED = 16;
const PACKS_BEFORE_MERGING = 32;
const LOCAL_TIMEOUT_MS = 5 * 60_000;

type Workspace = Required<Pick<GitCommand, 'gitDir' | 'env'>>;

export class Mirror {
  /** Its parent folder belongs to one repository record. */
  readonly path: string;
  readonly #format: ObjectFormat;

  constructor(path: string, format: ObjectFormat) {
    this.path = path;
    this.#format = format;
  }

  /** The full id of the target's commit, which is fetched unless it is here. */
  async obtain(target: Target, remote: () => Remote): Promise<string> {
    const commits = await readdir(join(this.path, 'commits')).then(
      (names) => names.filter(isFullCommitId),
      () => [],
    );
    const [present, another] = commits.filter((id) => id.startsWith(target.id));
    if (present !== undefined && another === undefined) return present;

    try {
      await this.#prepare();
      const commit =
        (await this.#fetchCommit(target, remote(), commits)) ?? (await this.#fetchHistory(target, remote()));
      await writeFile(join(this.path, 'commits', commit), '');
      await this.#mergePacks();
      return commit;
    } catch (error) {
      // A file system error names the mirror's path.
      if (!(error instanceof Error && 'syscall' in error && 'code' in error)) throw error;
      throw unavailable(
        `The registry could not write its copy of the repository (${String(error.code)}).`,
        'Check that its data folder is writable and that the disk has room.',
      );
    }
  }

  discard(): Promise<void> {
    return removeAll(this.path);
  }

  async #prepare(): Promise<void> {
    await layOutRepository(this.path, this.#format);
    await mkdir(join(this.path, 'commits'), { recursive: true });
    await removeLeftovers(this.path, /^tmp-/);
    await removeLeftovers(join(this.path, 'objects', 'pack'), /^\.?tmp|\.keep$/);
    // Mirrors of the URLs that the record had before.
    for (const name of await readdir(dirname(this.path))) {
      if (name !== basename(this.path)) await removeAll(join(dirname(this.path), name));
    }
  }

  /** One commit, without its history. Undefined if the remote can't or won't send it that way. */
  async #fetchCommit(target: Target, remote: Remote, commits: string[]): Promise<string | undefined> {
    if (!isFullCommitId(target.id)) return undefined;
    return this.#inWorkspace(async (workspace) => {
      const offered = await this.#latest(commits);
      for (const id of offered) await writeFile(join(workspace.gitDir, 'refs', id), `${id}\n`);
      if (offered.length > 0) await writeFile(join(workspace.gitDir, 'shallow'), `${offered.join('\n')}\n`);
      const { outcome } = await remote.fetch(
        workspace,
        ['--depth=1'],
        [`+${target.refName ?? target.id}:${FETCHED}`],
      );
      return outcome === 'succeeded' ? findCommit(workspace, FETCHED) : undefined;
    });
  }

  /** For an abbreviated id, and for servers that send no single commits. */
  #fetchHistory({ id, refName }: Target, remote: Remote): Promise<string> {
    return this.#inWorkspace(async (workspace) => {
      const refspecs = refName === undefined ? ALL_HISTORY : [`+${refName}:${FETCHED}`];
      const { outcome, stderr } = await remote.fetch(workspace, ['--update-shallow'], refspecs);
      if (outcome !== 'succeeded') throw unexplained(stderr, remote.location);
      const commit = await findCommit(workspace, refName === undefined ? id : FETCHED);
      if (commit !== undefined) return commit;
      throw new RefNotFound(
        `The ref ${refName ?? id} was not found in ${remote.location.url}, or is not one commit.`,
        'Name a branch, a tag or the full id of a commit that was pushed.',
      );
    });
  }

  async #inWorkspace<T>(work: (workspace: Workspace) => Promise<T>): Promise<T> {
    const gitDir = await mkdtemp(join(this.path, 'tmp-'));
    try {
      await layOutRepository(gitDir, this.#format);
      return await work({ gitDir, env: { GIT_OBJECT_DIRECTORY: join(this.path, 'objects') } });
    } finally {
      await removeAll(gitDir);
    }
  }

  async #latest(commits: string[]): Promise<string[]> {
    const dated = await Promise.all(
      commits.map(async (id) => ({ id, at: (await stat(join(this.path, 'commits', id))).mtimeMs })),
    );
    return dated
      .sort((a, b) => b.at - a.at)
      .slice(0, COMMITS_OFFERED)
      .map(({ id }) => id);
  }

  /** Each fetch adds a pack, and many packs slow every read. Merging drops no object, and may fail harmlessly. */
  async #mergePacks(): Promise<void> {
    const names = await readdir(join(this.path, 'objects', 'pack'));
    if (names.filter((name) => name.endsWith('.pack')).length <= PACKS_BEFORE_MERGING) return;
    const args = ['repack', '-d', '-n', '--quiet', '--geometric=2'];
    await runGit({ gitDir: this.path, args }, { timeoutMs: LOCAL_TIMEOUT_MS });
  }
}

async function findCommit(workspace: Workspace, name: string): Promise<string | undefined> {
  const args = ['rev-parse', '--quiet', '--verify', `${name}^{commit}`];
  const { outcome, stdout } = await runGit({ ...workspace, args }, { timeoutMs: LOCAL_TIMEOUT_MS });
  return outcome === 'succeeded' ? stdout.toString().trim() : undefined;
}

/** What `git init --bare` makes, but safe to interrupt, to repeat, and to do while others read. */
async function layOutRepository(path: string, format: ObjectFormat): Promise<void> {
  await mkdir(join(path, 'objects', 'pack'), { recursive: true, mode: 0o700 });
  await mkdir(join(path, 'refs'), { recursive: true });
  const files = {
    config: `[core]\nrepositoryformatversion = 1\nbare = true\n[extensions]\nobjectformat = ${format}\n`,
    HEAD: 'ref: refs/unused\n',
  };
  for (const [name, text] of Object.entries(files)) {
    const temporary = join(path, `tmp-${randomUUID()}`);
    await writeFile(temporary, text);
    await rename(temporary, join(path, name));
  }
}
