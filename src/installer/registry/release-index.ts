// What registries stated about the versions that this user has installed, beside their bytes in the cache.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { writeFileAtomically } from '../files.ts';
import { isExactVersion, readRelease, type Release, type SigningKey } from '../release.ts';
import { fileNameFor, userPath } from '../user-folders.ts';

export interface Indexed {
  release: Release;
  /** The keys that were trusted when it was installed. */
  keys: SigningKey[];
}

export class ReleaseIndex {
  readonly #root: string;

  constructor(registry: string) {
    this.#root = userPath('CACHE', 'v1', 'releases', fileNameFor(registry));
  }

  /** A namespace's slugs, or a package's versions. */
  namesUnder(scope: string): string[] {
    const directory = join(this.#root, scope);
    return existsSync(directory) ? readdirSync(directory) : [];
  }

  /** A damaged record is one that the cache does not hold. */
  find(name: string, version: string): Indexed | undefined {
    try {
      if (!isExactVersion(version)) return undefined;
      const { release, keys } = JSON.parse(readFileSync(join(this.#root, name, version), 'utf8')) as Indexed;
      return { release: readRelease({ ...release }, Error), keys: [...keys] };
    } catch {
      return undefined;
    }
  }

  add(name: string, indexed: Indexed): void {
    const { version } = indexed.release;
    const text = JSON.stringify(indexed);
    if (text !== JSON.stringify(this.find(name, version)))
      writeFileAtomically(join(this.#root, name, version), text);
  }
}
