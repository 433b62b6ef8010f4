// The steps that install, update and rollback share. One package's failure never stops the others.
import { onExit } from 'signal-exit';
import { hasCode, RegistryError } from '../../formats/api/errors.ts';
import type { Diff } from '../../formats/api/shapes.ts';
import { keyOf, labelOf, type Entry, type Wanted } from '../project/entry.ts';
import { tidyCache } from '../registry/cache.ts';
import type { Catalog } from '../registry/catalog.ts';
import { checkSignature } from '../registry/signatures.ts';
import { readRelease } from '../release.ts';
import { Claims } from './claims.ts';
import { place } from './place.ts';
import { advisoryAgainst, gatherNotices, quarantineRevoked, type Notice } from './recall.ts';
import { readBulletins, type Bulletin, type Session } from './session.ts';
import { withdrawn } from './withdrawn.ts';

export interface Job {
  /** The package, as it is reported. */
  name: string;
  registry: string;
  /** Decides what to install. Undefined leaves the package alone. */
  choose(catalog: Catalog, bulletins: Map<string, Bulletin>): Promise<Wanted | undefined> | Wanted;
}

export interface Change {
  name: string;
  /** What the lockfile listed before. */
  previous?: Entry;
  /** What is installed now. Absent after a failure, or if the package was left alone. */
  entry?: Entry;
  wrote?: boolean;
  diff?: Diff;
  error?: unknown;
}

export interface Report {
  changes: Change[];
  notices: Notice[];
  /** Registries of other installed packages whose advisories could not be had. */
  unreached: string[];
}

/** `record: false` leaves the lockfile as it is. */
export async function apply(
  session: Session,
  jobs: readonly Job[],
  { record }: { record: boolean },
): Promise<Report> {
  const { project } = session;
  const [bulletins] = await Promise.all([
    readBulletins(session, [...jobs, ...project.everything()]),
    tidyCache(),
  ]);
  const quarantined = await quarantineRevoked(project);
  const tasks = jobs.map((job): Task => ({ job, change: { name: job.name } }));

  await inParallel(session, 'Resolving', tasks, async (task, catalog) => {
    const { error } = bulletins.get(catalog.url) ?? {};
    // A registry that has no such action can't revoke anything. Any other fault could be hiding a revocation.
    if (error && !hasCode(error, 'NOT_FOUND')) throw error as Error;
    task.wanted = await task.job.choose(catalog, bulletins);
  });
  const claims = new Claims(session);
  for (const task of tasks)
    await attempt(task, () => (task.paths = task.wanted && claims.claim(task.wanted)));

  // Whoever gives up on a long wait with Ctrl-C keeps what is installed by then.
  const forgetHandler = onExit(() => void (record && project.save()));
  const ready = tasks.filter((task) => task.paths);
  await inParallel(session, 'Installing', ready, async ({ wanted, paths, change }, catalog) => {
    if (!wanted || !paths) return;
    change.previous = project.lockfile.packages.get(keyOf(wanted));
    const advisory = advisoryAgainst(wanted, bulletins);
    if (advisory?.status === 'revoked') throw await withdrawn(session, wanted, advisory);
    const keys = project.lockfile.keys.get(wanted.registry) ?? (await catalog.keyRing()).keys;
    await checkSignature(wanted, keys, catalog);
    if (session.requireSignature && !wanted.signature) throw unsigned(wanted);
    const placement = await place(session, wanted, paths).catch(async (error: unknown) => {
      const isGone = advisory && hasCode(error, 'VERSION_NOT_FOUND', 'NOT_FOUND');
      throw isGone ? await withdrawn(session, wanted, advisory) : error;
    });
    Object.assign(change, placement);
    claims.settle(wanted, paths);
    if (!record) return;
    project.lockfile.packages.set(keyOf(wanted), placement.entry);
    project.lockfile.keys.set(wanted.registry, keys);
    // What comes with its files came from a lockfile, whose word other projects must not inherit.
    if (!wanted.files) catalog.remember(wanted.name, readRelease({ ...wanted }, Error), keys);
  });
  forgetHandler();
  if (record) project.save();

  const asked = new Set(jobs.map(({ registry }) => registry));
  return {
    changes: tasks.map(({ change }) => change),
    notices: await gatherNotices(session, bulletins, quarantined),
    unreached: [...bulletins].filter(([url, { error }]) => error && !asked.has(url)).map(([url]) => url),
  };
}

function unsigned(wanted: Wanted): RegistryError {
  return new RegistryError(
    'SIGNATURE_REQUIRED',
    `${labelOf(wanted)} has no signature, and --require-signature asks for one.`,
  );
}

interface Task {
  job: Job;
  change: Change;
  wanted?: Wanted;
  paths?: Map<string, string>;
}

async function attempt({ change }: Task, step: () => unknown): Promise<void> {
  try {
    await step();
  } catch (error) {
    change.error = error;
  }
}

async function inParallel(
  { catalogOf, onProgress }: Session,
  label: string,
  tasks: readonly Task[],
  step: (task: Task, catalog: Catalog) => Promise<void>,
): Promise<void> {
  let done = 0;
  onProgress?.({ label, done, total: tasks.length, detail: '' });
  await Promise.all(
    tasks.map(async (task) => {
      await attempt(task, async () => {
        const catalog = await catalogOf(task.job.registry);
        await catalog.inTurn(() => step(task, catalog));
      });
      onProgress?.({ label, done: ++done, total: tasks.length, detail: task.job.name });
    }),
  );
}
