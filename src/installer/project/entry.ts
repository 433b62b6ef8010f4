import { adapterFileName } from '../adapter/location.ts';
import type { ExpectedFile } from '../compare.ts';
import { isAdapter, type Release } from '../release.ts';

/** The request of a package that was installed without a version. */
export const LATEST = 'latest';

/** One package in a lockfile. `channel` is the one that `update` follows. */
export interface Entry extends Release {
  name: string;
  /** The folder's name, where it is not the slug. */
  as?: string;
  registry: string;
  /** `latest`, a range or an exact version. */
  request: string;
  /** Relative to the project, with `/` between segments. */
  folders: string[];
  /** For an adapter, the binaries of every platform. */
  files: ExpectedFile[];
  /** Set by `trust`: the next version may be unsigned although this one is signed. */
  allowUnsigned?: true;
}

/** An entry whose files may not be known before its artifact is read. */
export type Wanted = Omit<Entry, 'files'> & { files?: ExpectedFile[] };

/** One package can be installed twice, under different names. */
export function keyOf({ name, as }: Pick<Entry, 'name' | 'as'>): string {
  return as ? `${name} as ${as}` : name;
}

export function labelOf({ name, version }: Pick<Entry, 'name' | 'version'>): string {
  return `${name}@${version}`;
}

/** The last segment of each of its folders. */
export function installedName(entry: Pick<Entry, 'name' | 'as' | 'runtime'>): string {
  const slug = entry.name.slice(entry.name.indexOf('/') + 1);
  return isAdapter(entry) ? adapterFileName(slug) : (entry.as ?? slug);
}

export function sameFiles(first: readonly ExpectedFile[], second: readonly ExpectedFile[]): boolean {
  const describe = ({ path, sha256, executable }: ExpectedFile): string => `${sha256} ${executable} ${path}`;
  const described = new Set(first.map(describe));
  return first.length === second.length && second.every((file) => described.has(describe(file)));
}
