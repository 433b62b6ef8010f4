import { createHash, randomBytes } from 'node:crypto';
import { open, rename, rm } from 'node:fs/promises';
import { dirname } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { pack, type Pack } from 'tar-stream';
import { syncFolder } from '../../backends/sync-folder.ts';
import { RegistryError } from '../../formats/api/errors.ts';

export type AddEntry = (
  name: string,
  size: number,
  chunks: Buffer[] | AsyncIterable<Buffer>,
) => Promise<void>;

/** Writes what `fill` adds, and the end entry. `file` appears, or is replaced, only once all of it is on disk. */
export async function writeArchive<T>(file: string, fill: (add: AddEntry) => Promise<T>): Promise<T> {
  const cannotWrite = (cause: Error): never => {
    throw new RegistryError('FILE_SYSTEM_ERROR', `Could not write ${file}: ${cause.message}.`, { cause });
  };
  const temporary = `${file}.${randomBytes(4).toString('hex')}.unfinished`;
  const output = await open(temporary, 'wx', 0o600).catch(cannotWrite);
  const archive = pack();

  async function drain(): Promise<void> {
    for await (const chunk of archive as AsyncIterable<Buffer>)
      await output.appendFile(chunk).catch(cannotWrite);
    await output.sync().catch(cannotWrite);
  }

  try {
    // The first failure is the cause; the other side only sees its stream destroyed.
    const sides = [addEntries(archive, fill), drain()] as const;
    const [result] = await Promise.all(sides).catch(async (error: unknown) => {
      archive.destroy();
      await Promise.allSettled(sides);
      throw error;
    });
    await output.close().catch(cannotWrite);
    await rename(temporary, file).catch(cannotWrite);
    await syncFolder(dirname(file)).catch(cannotWrite);
    return result;
  } finally {
    await output.close();
    await rm(temporary, { force: true });
  }
}

async function addEntries<T>(archive: Pack, fill: (add: AddEntry) => Promise<T>): Promise<T> {
  const names = createHash('sha256');
  const add: AddEntry = (name, size, chunks) => {
    names.update(`${name}\n`);
    return pipeline(chunks, archive.entry({ name, size, mode: 0o600 }));
  };
  const result = await fill(add);
  archive.entry({ name: `end/${names.digest('hex')}`, mode: 0o600 }, '');
  archive.finalize();
  return result;
}
