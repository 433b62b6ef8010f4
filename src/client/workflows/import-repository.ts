import type { GitCredential } from '../../formats/api/record-inputs.ts';
import type { RegistryClient } from '../client.ts';
import { expandGitHubLink, type RepositoryLocation } from './github-link.ts';
import type { Outcome } from './report.ts';
import { takeIn, type IntakeOptions } from './take-in.ts';
import { whenFree } from './waiting.ts';

export interface ImportOptions extends IntakeOptions, RepositoryLocation {
  credential?: GitCredential;
}

/** Adds a git repository, its export grant and its source (or finds them), and syncs. Safe to repeat. */
export async function importRepository(client: RegistryClient, options: ImportOptions): Promise<Outcome> {
  const { namespace, credential, onProgress } = options;
  const { url, ref, path } = expandGitHubLink(options);
  const request = { url, ref, rootPath: path, namespace, credential, private: options.private };
  const { sourceId, granted } = await whenFree(() => client.admin('connectRepository', request), onProgress);
  if (granted) options.onGrant?.(1);
  return { ...(await takeIn(client, sourceId, options)), granted: Number(granted) };
}
