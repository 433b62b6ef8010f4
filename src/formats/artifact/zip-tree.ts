import { RegistryError } from '../api/errors.ts';
import { enforceLimit, type Limits } from '../limits.ts';
import { assertSafePaths } from '../package/paths.ts';
import type { FileTree, TreeEntry } from '../package/types.ts';
import { quote } from '../package/warnings.ts';
import { listZip, type ZipEntry } from './zip-reader.ts';

/** Any ZIP as a source. A file is expanded only when read, so the file rules see its size first. */
export async function zipTree(zip: Uint8Array, name: string, limits: Limits): Promise<FileTree> {
  const listed = await listZip(zip, (count) => {
    enforceLimit(limits, 'MAX_SOURCE_TREE_ENTRIES', count, 'The number of entries in the ZIP');
  });
  const members = listed.filter((entry) => entry.type !== 'folder');
  const read = async (id: string): Promise<Uint8Array> => {
    const member = members[Number(id)];
    if (!member) throw new Error(`The ZIP has no entry ${id}.`);
    return member.read();
  };
  return {
    name,
    entries: members.map(treeEntry),
    read,
    async *stream(id) {
      yield await read(id);
    },
  };
}

function treeEntry({ path: spelling, type, executable, size }: ZipEntry, position: number): TreeEntry {
  // Windows PowerShell writes backslashes, and tar a leading "./".
  const path = spelling.replaceAll('\\', '/').replace(/^\.\//, '');
  assertSafePaths([path]);
  if (type !== 'file' && type !== 'link') {
    throw new RegistryError(
      'ARTIFACT_UNSAFE_PATH',
      `${quote(path)} in the ZIP is neither a file nor a link.`,
    );
  }
  return { path, type, executable, size, id: String(position) };
}
