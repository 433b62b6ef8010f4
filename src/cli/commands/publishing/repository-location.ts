import { spawnSync } from 'node:child_process';
import { existsSync, realpathSync } from 'node:fs';
import { isAbsolute, resolve } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { RegistryError } from '../../../formats/api/errors.ts';

export interface Location {
  url: string;
  /** Set where the address is a folder inside a local repository. */
  folder?: string;
  /** Set where the work tree has changes that an import would not see. */
  uncommittedIn?: string;
}

/** A URL or an scp-style address: a colon before any slash, but not a drive letter's. */
const REMOTE = /^[^/\\]{2,}:/;

/** The server has another working folder, so a local path travels as an absolute `file:` URL. */
export function locateRepository(address: string): Location {
  const path = address.startsWith('file:///') ? fileURLToPath(address) : address;
  if (existsSync(path)) return describeLocal(realpathSync(path), path);
  if (REMOTE.test(address)) return { url: address };
  // It may exist on the registry's machine.
  if (isAbsolute(address)) return { url: pathToFileURL(address).href };
  throw new RegistryError('SOURCE_PROVIDER_UNAVAILABLE', `${address} is neither a URL nor a folder here.`, {
    hint: 'Write the whole address, such as https://github.com/acme/skills.',
  });
}

function describeLocal(path: string, typed: string): Location {
  const git = (...args: string[]): { ok: boolean; output: string; complaint: string } => {
    const options = { encoding: 'utf8', env: { ...process.env, LC_ALL: 'C' } } as const;
    const safe = ['--no-optional-locks', '-c', 'core.fsmonitor=false', '-C', path];
    const { status, stdout, stderr } = spawnSync('git', [...safe, ...args], options);
    return { ok: status === 0, output: stdout ?? '', complaint: stderr ?? '' };
  };
  const { ok, output, complaint } = git('rev-parse', '--show-toplevel', '--show-prefix');
  if (/not a git repository|Not a directory/.test(complaint)) {
    throw new RegistryError('SOURCE_PROVIDER_UNAVAILABLE', `${typed} is not a git repository.`, {
      hint: `For a plain folder or a ZIP, use \`skillreg push ${typed}\`.`,
    });
  }
  // A bare repository, or no git on this side: the registry will tell.
  if (!ok) return { url: pathToFileURL(path).href };
  const [top = path, prefix] = output.split('\n');
  return {
    url: pathToFileURL(resolve(top)).href,
    folder: prefix || undefined,
    uncommittedIn: git('status', '--porcelain', '--', '.').output ? typed : undefined,
  };
}
