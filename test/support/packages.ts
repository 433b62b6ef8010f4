// Packages in memory, for the tests of the formats.
import { zipSync } from 'fflate';

/** Package files from `{path: text | bytes | {text, executable}}`. */
export function packageFiles(files) {
  return Object.entries(files).map(([path, file]) => ({
    path,
    executable: file.executable ?? false,
    content: Buffer.from(file.text ?? file),
  }));
}

/** A tree from `{path: text | {size} | {target} | {submodule}}`. `reads` records what was read. */
export function memoryTree(files, name = 'skills') {
  const reads = [];
  const bytes = (file) => Buffer.from(typeof file === 'string' ? file : (file.target ?? file.text ?? ''));
  const entries = Object.entries(files).map(([path, file]) => ({
    path,
    type: file.target !== undefined ? 'link' : file.submodule ? 'submodule' : 'file',
    executable: file.executable ?? false,
    size: file.size ?? bytes(file).length,
    id: path,
  }));
  const read = async (id) => {
    reads.push(id);
    return bytes(files[id]);
  };
  async function* stream(id) {
    yield await read(id);
  }
  return { name, entries, reads, read, stream };
}

/** A ZIP from `{path: text | bytes | {text, mode}}`, with no check of any name. */
export function rawZip(files) {
  const entries = Object.entries(files).map(([path, file]) => [
    path,
    [Buffer.from(file.text ?? file), { os: 3, attrs: (file.mode ?? 0) * 0x10000 }],
  ]);
  return Buffer.from(zipSync(Object.fromEntries(entries)));
}
