import { posix } from 'node:path';
import { hasCode, RegistryError } from '../../formats/api/errors.ts';
import { DEFAULT_CHANNEL } from '../../formats/names.ts';
import type { Agent } from '../project/agents.ts';
import { installedName, keyOf, labelOf, LATEST, type Entry, type Wanted } from '../project/entry.ts';
import { ADAPTER_HOME } from '../project/folders.ts';
import { agentDirectories } from '../project/location.ts';
import type { Project } from '../project/project.ts';
import { isAdapter, isExactVersion, readRelease } from '../release.ts';
import { apply, type Job, type Report } from './apply.ts';
import { admit, chooseRelease } from './choose.ts';
import { prune } from './remove.ts';
import type { Session } from './session.ts';
import { withdrawn } from './withdrawn.ts';

/** Where the user asked for packages to go. */
export interface Destination {
  dir?: string;
  agents: Agent[];
}

export interface InstallRequest {
  /** `namespace/slug` or `namespace/*`. */
  name: string;
  /** `latest`, a range or an exact version. */
  request: string;
  registry: string;
  channel?: string;
  as?: string;
}

export async function install(
  session: Session,
  requests: readonly InstallRequest[],
  destination: Destination,
): Promise<Report> {
  const jobs = new Map<string, Job>();
  for (const request of requests) {
    const isWildcard = request.name.endsWith('/*');
    for (const job of isWildcard
      ? await namespaceJobs(session, request, destination)
      : [jobFor(session, request, destination)]) {
      // `acme/* acme/pdf@1.0.0` means all of acme, and pdf at that version.
      if (!isWildcard || !jobs.has(job.name)) jobs.set(job.name, job);
    }
  }
  return apply(session, [...jobs.values()], { record: true });
}

/** Installs what the lockfile lists, and takes away untouched copies of what it no longer does. */
export async function restore(
  session: Session,
  destination: Destination,
): Promise<Report & { pruned: Entry[] }> {
  const { project } = session;
  const pruned = await prune(project);
  const jobs = project.entries().map((entry): Job => ({
    name: keyOf(entry),
    registry: entry.registry,
    choose: async () => ({
      ...entry,
      folders: (await namedFolders(project, entry, destination)) ?? entry.folders,
    }),
  }));
  return { ...(await apply(session, jobs, { record: false })), pruned };
}

async function namespaceJobs(
  session: Session,
  request: InstallRequest,
  destination: Destination,
): Promise<Job[]> {
  const namespace = request.name.slice(0, -'/*'.length);
  const channel = request.channel ?? DEFAULT_CHANNEL;
  const names = new Set<string>();
  for await (const page of (await session.catalogOf(request.registry)).listing(namespace, channel)) {
    for (const { name } of page) names.add(name);
  }
  if (names.size === 0) {
    throw new RegistryError(
      'PACKAGE_NOT_FOUND',
      `${request.registry} shows no skill in ${namespace} in the channel ${channel}.`,
      {
        hint: 'Check the spelling. For private packages, run `skillreg login`.',
      },
    );
  }
  return [...names].sort().map((name) => {
    // Taking a whole namespace again must not undo what was pinned in it.
    const locked = request.channel ? undefined : session.project.lockfile.packages.get(name);
    return jobFor(
      session,
      { ...request, name, request: locked?.request ?? LATEST, channel: locked?.channel ?? channel },
      destination,
    );
  });
}

function jobFor(session: Session, asked: InstallRequest, destination: Destination): Job {
  const { project } = session;
  const { name, request, registry, channel = DEFAULT_CHANNEL } = asked;
  const as = aliasFor(project, asked);
  const key = keyOf({ name, as });
  return {
    name: key,
    registry,
    async choose(catalog, bulletins) {
      const locked = project.lockfile.packages.get(key);
      const release = await chooseRelease(catalog, { name, request, channel }).catch(
        async (error: unknown) => {
          // A restore fills the cache too, but then only the lockfile says which version the bytes are.
          const isLocked =
            locked?.registry === registry && [locked.request, locked.version].includes(request);
          if (isLocked && hasCode(error, 'NOT_CACHED')) return readRelease({ ...locked }, Error);
          const version = { registry, name, version: request, channel };
          const advisory = bulletins.get(registry)?.advisories.get(labelOf(version));
          const isGone = advisory && hasCode(error, 'VERSION_NOT_FOUND', 'PACKAGE_NOT_FOUND');
          throw isGone ? await withdrawn(session, version, advisory) : error;
        },
      );
      if (as && isAdapter(release)) {
        throw new RegistryError('WRONG_PACKAGE_KIND', `${name} is an adapter, and --as renames only skills.`);
      }
      const wanted: Wanted = { name, as, registry, request, ...release, folders: locked?.folders ?? [] };
      if (!isExactVersion(request)) wanted.channel = channel;
      return admit(session, { ...wanted, folders: await foldersFor(project, wanted, destination) });
    },
  };
}

/** The folders that it has, and those that the user names; the defaults if that makes none. */
async function foldersFor(project: Project, wanted: Wanted, destination: Destination): Promise<string[]> {
  const named = await namedFolders(project, wanted, destination);
  if (!named) return wanted.folders.length > 0 ? wanted.folders : defaultFolders(project, wanted);
  // A folder that we may not write to gives way to the named ones.
  const usable = wanted.folders.filter((folder) => project.folders.safePaths(wanted, [folder]).size > 0);
  return [...new Set([...usable, ...named])];
}

/** A package that is installed only under another name keeps it. */
function aliasFor(project: Project, { name, as }: InstallRequest): string | undefined {
  if (as) return as === name.split('/')[1] ? undefined : as;
  if (project.lockfile.packages.has(name)) return undefined;
  const aliased = [...project.lockfile.packages.values()].filter((entry) => entry.name === name);
  return aliased.length === 1 ? aliased[0]?.as : undefined;
}

/** The folders that `--dir` and `--agent` give, if any. */
async function namedFolders(
  { folders, location }: Project,
  wanted: Wanted,
  { dir, agents }: Destination,
): Promise<string[] | undefined> {
  if (dir !== undefined) await folders.consentTo(folders.spell(dir));
  const forAgents = agents.length > 0 && !isAdapter(wanted) ? agentDirectories(location, agents) : [];
  const directories = [...(dir === undefined ? [] : [dir]), ...forAgents];
  return directories.length > 0
    ? directories.map((path) => posix.join(folders.spell(path), installedName(wanted)))
    : undefined;
}

async function defaultFolders({ folders, location }: Project, wanted: Wanted): Promise<string[]> {
  if (isAdapter(wanted)) await folders.consentTo(ADAPTER_HOME);
  const directories = isAdapter(wanted)
    ? [ADAPTER_HOME]
    : agentDirectories(location, []).map((path) => folders.spell(path));
  return directories.map((directory) => posix.join(directory, installedName(wanted)));
}
