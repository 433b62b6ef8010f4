import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { extract } from 'tar-stream';
import { RegistryError } from '../../formats/api/errors.ts';

export interface Entry {
  name: string;
  size: number;
  /** To be read to its end before the next entry is asked for. */
  chunks: AsyncIterable<Buffer>;
}

export function damaged(reason: string, cause?: unknown): RegistryError {
  return new RegistryError('INVALID_BACKUP', `The file is damaged, or is no backup: ${reason}.`, {
    hint: 'Use the file as `skillreg backup` wrote it; if you compressed it, decompress it first.',
    cause,
  });
}

/** Every entry but the end one. It ends without an error only if none was lost. */
export async function* readArchive(file: string): AsyncGenerator<Entry, void> {
  const archive = extract();
  const input = createReadStream(file).on('error', (cause) => {
    archive.destroy(
      new RegistryError('FILE_SYSTEM_ERROR', `Could not read ${file}: ${cause.message}.`, { cause }),
    );
  });
  const names = createHash('sha256');
  try {
    for await (const entry of explained(input.pipe(archive))) {
      const { name, size = 0 } = entry.header;
      if (name.startsWith('end/')) {
        if (name !== `end/${names.digest('hex')}`) throw damaged('an entry is missing or out of order');
        return;
      }
      names.update(`${name}\n`);
      yield { name, size, chunks: explained(entry as AsyncIterable<Buffer>) };
    }
    throw damaged('it ends too early');
  } finally {
    input.destroy();
  }
}

async function* explained<T>(source: AsyncIterable<T>): AsyncGenerator<T> {
  try {
    yield* source;
  } catch (error) {
    throw error instanceof RegistryError ? error : damaged('it is not a whole tar archive', error);
  }
}
