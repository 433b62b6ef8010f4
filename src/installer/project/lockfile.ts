// skillreg-lock.json. docs/installing.md describes the format; test/fixtures holds one that must always open.
import { RegistryError } from '../../formats/api/errors.ts';
import { hexOf, isDigest } from '../../formats/digest.ts';
import { isName, MAX_SLUG_LENGTH, parsePackageName } from '../../formats/names.ts';
import { compareText } from '../../formats/package/paths.ts';
import { isRecord } from '../files.ts';
import { normalizeRegistryUrl } from '../registry-url.ts';
import { readRelease, type SigningKey } from '../release.ts';
import { keyOf, type Entry } from './entry.ts';

export const LOCKFILE_NAME = 'skillreg-lock.json';
const FORMAT_VERSION = 1;

export interface Lockfile {
  /** By `keyOf`. */
  packages: Map<string, Entry>;
  /** The pinned keys, by registry. */
  keys: Map<string, SigningKey[]>;
}

export function emptyLockfile(): Lockfile {
  return { packages: new Map(), keys: new Map() };
}

export function stringifyLockfile({ packages, keys }: Lockfile): string {
  const document = {
    lockfileVersion: FORMAT_VERSION,
    packages: Object.fromEntries([...packages].map(([key, entry]) => [key, writeEntry(entry)])),
    registries: Object.fromEntries(
      [...keys].map(([url, pinned]) => [url, { keys: pinned.toSorted((a, b) => compareText(a.id, b.id)) }]),
    ),
  };
  const sorted = (_: string, value: unknown): unknown =>
    isRecord(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => compareText(a, b))) : value;
  return `${JSON.stringify(document, sorted, 2)}\n`;
}

function writeEntry(entry: Entry): object {
  const executables = entry.files.filter((file) => file.executable).map((file) => file.path);
  return {
    ...entry,
    name: undefined,
    as: undefined,
    folders: entry.folders.toSorted(),
    files: Object.fromEntries(entry.files.map((file) => [file.path, `sha256:${file.sha256}`])),
    executables: executables.length > 0 ? executables.sort() : undefined,
  };
}

export function parseLockfile(bytes: Uint8Array): Lockfile {
  const document = parseJson(new TextDecoder().decode(bytes));
  if (!isRecord(document)) throw damaged('is not a JSON object');
  const { lockfileVersion, packages, registries = {} } = document;
  if (typeof lockfileVersion === 'number' && lockfileVersion > FORMAT_VERSION) {
    throw new RegistryError(
      'INVALID_LOCKFILE',
      `${LOCKFILE_NAME} is of a newer format (${lockfileVersion}) than this skillreg reads (${FORMAT_VERSION}).`,
      { hint: 'Upgrade skillreg.' },
    );
  }
  if (lockfileVersion !== FORMAT_VERSION) throw damaged('has no valid "lockfileVersion"');
  if (!isRecord(packages)) throw damaged('has no valid "packages"');
  if (!isRecord(registries)) throw damaged('has no valid "registries"');
  const entries = Object.entries(packages).map(([key, fields]) => readEntry(key, fields));
  return {
    packages: new Map(entries.map((entry) => [keyOf(entry), entry])),
    keys: new Map(Object.entries(registries).map(([url, fields]) => [readUrl(url), readKeys(url, fields)])),
  };
}

function parseJson(text: string): unknown {
  const conflict = text.split('\n').findIndex((line) => /^(?:<{7}|={7}|>{7})/.test(line));
  if (conflict >= 0) {
    throw new RegistryError(
      'INVALID_LOCKFILE',
      `${LOCKFILE_NAME} has merge-conflict markers (line ${conflict + 1}).`,
      { hint: 'Keep one side of each conflicting package, whole, then run `skillreg install`.' },
    );
  }
  if (text.includes('\0')) throw damaged('is not UTF-8 text');
  try {
    return JSON.parse(text);
  } catch (error) {
    throw damaged(`is not valid JSON (${(error as Error).message})`);
  }
}

function readEntry(key: string, fields: unknown): Entry {
  const [name = '', as, ...rest] = key.split(' as ');
  const isValidKey = parsePackageName(name) && (as === undefined || isName(as, MAX_SLUG_LENGTH));
  if (!isValidKey || rest.length > 0) throw damaged(`lists "${key}", which is not a package's name`);
  const invalid = (field: string): Error => damaged(`has no valid "${field}" for ${key}`);
  const record = isRecord(fields) ? fields : {};
  const { registry, request, folders, files, executables = [], allowUnsigned } = record;
  if (typeof registry !== 'string') throw invalid('registry');
  if (typeof request !== 'string') throw invalid('request');
  if (!isTextList(folders) || folders.length === 0) throw invalid('folders');
  if (!isTextList(executables)) throw invalid('executables');
  if (!isRecord(files)) throw invalid('files');
  const executablePaths = new Set(executables);
  return {
    name,
    as,
    registry: readUrl(registry),
    request,
    ...readRelease(record, invalid),
    folders,
    files: Object.entries(files).map(([path, digest]) => {
      if (typeof digest !== 'string' || !isDigest(digest)) throw invalid('files');
      return { path, sha256: hexOf(digest), executable: executablePaths.has(path) };
    }),
    allowUnsigned: allowUnsigned === true || undefined,
  };
}

function readUrl(url: string): string {
  try {
    return normalizeRegistryUrl(url);
  } catch {
    throw damaged('names a registry by something other than a plain http or https address');
  }
}

function readKeys(url: string, fields: unknown): SigningKey[] {
  const isKey = (key: unknown): key is SigningKey =>
    isRecord(key) && typeof key.id === 'string' && typeof key.publicKey === 'string';
  if (isRecord(fields) && Array.isArray(fields.keys) && fields.keys.every(isKey)) return fields.keys;
  throw damaged(`has no valid "keys" for ${url}`);
}

function isTextList(value: unknown): value is string[] {
  return Array.isArray(value) && value.every((item) => typeof item === 'string');
}

function damaged(fault: string): RegistryError {
  return new RegistryError('INVALID_LOCKFILE', `${LOCKFILE_NAME} ${fault}.`, {
    hint: 'Restore it from version control, or delete it and install the packages again.',
  });
}
