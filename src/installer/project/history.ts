import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { writeFileAtomically } from '../files.ts';
import { fileNameFor } from '../user-folders.ts';
import type { Entry } from './entry.ts';

const FORMAT_VERSION = 1;
const KEPT_VERSIONS = 30;

/** What this machine has installed of one package in one project. */
export interface Past {
  /** Oldest first. Each is written before its folders are, so that a kill never looks like a local edit. */
  entries: Entry[];
  /** Wherever a copy was put, which may be more than the lockfile lists. */
  folders: string[];
  /** An unsigned version was refused, which `trust` can overrule. */
  refusedUnsigned?: boolean;
}

/** Kept outside the project, so that a cloned repository can't forge it. One file for each package. */
export class History {
  readonly #directory: string;
  readonly #byKey = new Map<string, Past>();

  constructor(directory: string) {
    this.#directory = directory;
    for (const name of existsSync(directory) ? readdirSync(directory) : []) {
      const stored = name.endsWith('.json') ? readStored(join(directory, name)) : undefined;
      if (stored) this.#byKey.set(stored.key, stored.past);
    }
  }

  keys(): string[] {
    return [...this.#byKey.keys()];
  }

  of(key: string): Past {
    return this.#byKey.get(key) ?? { entries: [], folders: [] };
  }

  update(key: string, changes: Partial<Past>): void {
    const past = { ...this.of(key), ...changes };
    past.entries = past.entries.slice(-KEPT_VERSIONS);
    if (JSON.stringify(past) === JSON.stringify(this.of(key))) return;
    this.#byKey.set(key, past);
    writeFileAtomically(this.#pathOf(key), JSON.stringify({ version: FORMAT_VERSION, key, past }));
  }

  forget(key: string): void {
    this.#byKey.delete(key);
    rmSync(this.#pathOf(key), { force: true });
  }

  #pathOf(key: string): string {
    return join(this.#directory, `${fileNameFor(key)}.json`);
  }
}

/** A record that can't be read is as good as none: its folders are then judged by the lockfile alone. */
function readStored(path: string): { key: string; past: Past } | undefined {
  try {
    const stored = JSON.parse(readFileSync(path, 'utf8')) as { version: number; key: string; past: Past };
    return stored.version === FORMAT_VERSION ? stored : undefined;
  } catch {
    return undefined;
  }
}
