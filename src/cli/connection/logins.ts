import { readFile } from 'node:fs/promises';

import { RegistryError } from '../../formats/api/errors.ts';
import { isRecord, unlessMissing, writeFileAtomically } from '../../installer/files.ts';
import { normalizeRegistryUrl } from '../../installer/registry-url.ts';
import { userPath } from '../../installer/user-folders.ts';

export interface Logins {
  /** The registry that commands use when none is named. */
  registry?: string;
  /** By registry address. */
  tokens: Record<string, string>;
}

export function loginsPath(): string {
  return userPath('CONFIG', 'config.json');
}

export async function readLogins(): Promise<Logins> {
  const bytes = await unlessMissing(readFile(loginsPath()));
  if (!bytes) return { tokens: {} };
  try {
    const { registry, tokens } = JSON.parse(new TextDecoder().decode(bytes)) as Logins;
    if (isRecord(tokens)) return { registry, tokens };
  } catch {
    // The parser's message would quote the file, tokens included.
  }
  throw new RegistryError('INVALID_SETTING', `${loginsPath()} is damaged.`, {
    hint: 'Delete it and run `skillreg login URL` again.',
  });
}

function writeLogins(logins: Logins): void {
  writeFileAtomically(loginsPath(), `${JSON.stringify({ version: 1, ...logins }, null, 2)}\n`, 0o600);
}

/** Makes `url` the default registry, with a token or as an anonymous reader. */
export async function saveLogin(url: string, token: string | undefined): Promise<void> {
  const registry = normalizeRegistryUrl(url);
  const { tokens } = await readLogins();
  if (token) tokens[registry] = token;
  else delete tokens[registry];
  writeLogins({ registry, tokens });
}

/** Leaves a user who already has a login alone. Answers whether it saved. */
export async function saveFirstLogin(url: string, token: string): Promise<boolean> {
  if ((await readLogins()).registry) return false;
  await saveLogin(url, token);
  return true;
}

/** Answers whether there was anything to forget. */
export async function removeLogin(url: string): Promise<boolean> {
  const { registry, tokens } = await readLogins();
  if (registry !== url && !(url in tokens)) return false;
  delete tokens[url];
  writeLogins({ registry: registry === url ? undefined : registry, tokens });
  return true;
}
