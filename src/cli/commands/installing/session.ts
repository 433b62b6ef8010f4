// Gives the installer what only the CLI has: logins, a connection and a terminal.
import type { RegistryClient } from '../../../client/client.ts';
import type { Session } from '../../../installer/operations/session.ts';
import { locateProject } from '../../../installer/project/location.ts';
import { Project } from '../../../installer/project/project.ts';
import type { Catalog } from '../../../installer/registry/catalog.ts';
import { OfflineCatalog } from '../../../installer/registry/offline-catalog.ts';
import { OnlineCatalog } from '../../../installer/registry/online-catalog.ts';
import type { GlobalOptions } from '../../command.ts';
import { clientFor, configuredRegistry, noRegistry, tokenFor } from '../../connection/connect.ts';
import { localLimits } from '../../limits.ts';
import { note } from '../../terminal/output.ts';
import { withProgress } from '../../terminal/progress.ts';

export interface SessionOptions extends GlobalOptions {
  global?: boolean;
  offline?: boolean;
  force?: boolean;
  requireSignature?: boolean;
  check?: boolean;
}

export function announceWait(): void {
  note('Waiting for another skillreg to finish in this project…');
}

export async function openSession(options: SessionOptions): Promise<Session> {
  return sessionOf(await Project.open(locateProject(options.global ?? false)), options);
}

/** Runs `work` with the project to itself. */
export function changeProject<T>(
  options: SessionOptions,
  work: (session: Session) => Promise<T>,
): Promise<T> {
  return Project.change(locateProject(options.global ?? false), announceWait, (project) =>
    work(sessionOf(project, options)),
  );
}

export function showingProgress<T>(session: Session, work: (session: Session) => Promise<T>): Promise<T> {
  return withProgress('Resolving', undefined, (progress) =>
    work({ ...session, onProgress: (state) => progress.update(state) }),
  );
}

function sessionOf(project: Project, options: SessionOptions): Session {
  const catalogs = new Map<string, Promise<Catalog>>();
  const open = async (url: string): Promise<Catalog> => {
    if (options.offline) return new OfflineCatalog(url);
    const token = await tokenFor(url, options);
    return new OnlineCatalog(clientFor(url, token), token !== undefined);
  };
  return {
    project,
    limits: localLimits(),
    force: options.force,
    requireSignature: options.requireSignature,
    checkAdapter: options.check
      ? async (binary, manifest) =>
          (await import('../../../adapter-host/host.ts')).verifyAdapter(binary, manifest)
      : undefined,
    catalogOf(url) {
      const catalog = catalogs.get(url) ?? open(url);
      catalogs.set(url, catalog);
      return catalog;
    },
  };
}

/**
 * The registry to ask about a package: the one named for this command; else the one that the package was
 * installed from; else the user's login; else the only one in the lockfile.
 */
export async function registryFor(
  options: GlobalOptions,
  project: Project | undefined,
  name?: string,
): Promise<string> {
  const configured = await configuredRegistry(options);
  if (configured && (options.registry || process.env.SKILL_REGISTRY_URL)) return configured;
  const entries = project?.entries() ?? [];
  const [only, ...others] = new Set(entries.map(({ registry }) => registry));
  const registry =
    entries.find((entry) => entry.name === name)?.registry ??
    configured ??
    (others.length === 0 ? only : undefined);
  if (!registry) throw noRegistry();
  return registry;
}

/** For commands that only read the catalog. A damaged lockfile matters to them only if nothing else names a registry. */
export async function connectFor(options: GlobalOptions, name?: string): Promise<RegistryClient> {
  const project = await Project.open(locateProject(false)).catch(async (error: unknown) => {
    if (!(await configuredRegistry(options))) throw error;
  });
  const url = await registryFor(options, project ?? undefined, name);
  return clientFor(url, await tokenFor(url, options));
}
