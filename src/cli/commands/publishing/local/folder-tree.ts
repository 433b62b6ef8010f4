import { createReadStream, lstatSync, openAsBlob, readdirSync, type Dirent } from 'node:fs';
import { readFile, readlink } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { enforceLimit, type Limits } from '../../../../formats/limits.ts';
import type { FileTree, TreeEntry } from '../../../../formats/package/types.ts';
import { IgnoreRules } from './ignore-rules.ts';

export interface LocalTree extends FileTree {
  /** An entry's bytes, for an upload. */
  blob(id: string): Promise<Blob>;
  /** Files and folders that a `.gitignore` excludes. */
  ignored: string[];
  /** Folders whose content is unknown, with the reason. */
  unreadable: Map<string, unknown>;
}

/** A folder as git would see it: links not followed, and no `.git`, sockets or ignored files. */
export function folderTree(root: string, limits: Limits): LocalTree {
  const entries: TreeEntry[] = [];
  const ignored: string[] = [];
  const unreadable = new Map<string, unknown>();

  const visit = (prefix: string, children: Dirent[], rules: IgnoreRules): void => {
    for (const child of children) {
      const path = prefix + child.name;
      const id = join(root, path);
      if (child.name === '.git') continue;
      if (rules.excludes(id, child.isDirectory())) ignored.push(path);
      else if (child.isDirectory()) descend(path, rules);
      else if (child.isFile() || child.isSymbolicLink()) {
        const stats = attempt(path, () => lstatSync(id));
        if (!stats) continue;
        const type = child.isFile() ? 'file' : 'link';
        entries.push({
          path,
          type,
          executable: child.isFile() && (stats.mode & 0o100) > 0,
          size: stats.size,
          id,
        });
      }
    }
    // Checked on the way, so that a push of a whole disk ends at once.
    enforceLimit(limits, 'MAX_SOURCE_TREE_ENTRIES', entries.length, `The number of files seen in ${root}`);
  };
  const open = (folder: string, outer: IgnoreRules): [Dirent[], IgnoreRules] => [
    readdirSync(folder, { withFileTypes: true }),
    outer.enter(folder),
  ];
  const descend = (path: string, outer: IgnoreRules): void => {
    const opened = attempt(path, () => open(join(root, path), outer));
    if (opened) visit(`${path}/`, ...opened);
  };
  const attempt = <T>(path: string, read: () => T): T | undefined => {
    try {
      return read();
    } catch (error) {
      unreadable.set(path, error);
      return undefined;
    }
  };
  visit('', ...open(root, IgnoreRules.above(root)));

  const links = new Set(entries.filter(({ type }) => type === 'link').map(({ id }) => id));
  return {
    name: basename(root),
    entries,
    ignored,
    unreadable,
    read: (id) => (links.has(id) ? readlink(id, 'buffer') : readFile(id)),
    stream: (id) => createReadStream(id),
    blob: (id) => openAsBlob(id),
  };
}
