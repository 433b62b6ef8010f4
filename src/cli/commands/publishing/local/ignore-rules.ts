import { existsSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';
import ignore, { type Ignore } from 'ignore';
import { readTextFile } from './text-file.ts';

interface Layer {
  /** The folder that holds this `.gitignore`. */
  base: string;
  patterns: Ignore;
}

const compile = (patterns: string | Ignore): Ignore =>
  ignore({ ignorecase: false, allowRelativePaths: true }).add(patterns);

function pathIn({ base }: Layer, path: string, isFolder: boolean): string {
  return relative(base, path).replaceAll(sep, '/') + (isFolder ? '/' : '');
}

/** The `.gitignore` files in force in one folder. Paths are absolute. */
export class IgnoreRules {
  /** Innermost first: as in git, the nearest file that has an opinion decides. */
  readonly #layers: readonly Layer[];

  private constructor(layers: readonly Layer[]) {
    this.#layers = layers;
  }

  /**
   * What the enclosing git work tree says about `root`'s content, so that an `.env` ignored at the top stays home.
   * A folder that is ignored itself, such as a build's output, was named on purpose and inherits nothing.
   */
  static above(root: string): IgnoreRules {
    const none = new IgnoreRules([]);
    const parents: string[] = [];
    for (let folder = root; !existsSync(join(folder, '.git')); folder = dirname(folder)) {
      if (dirname(folder) === folder) return none;
      parents.unshift(dirname(folder));
    }
    const rules = parents.reduce((outer, folder) => new IgnoreRules(outer.#with(folder)), none);
    return rules.excludes(root, true) ? none : rules;
  }

  excludes(path: string, isFolder: boolean): boolean {
    for (const layer of this.#layers) {
      const { ignored, unignored } = layer.patterns.test(pathIn(layer, path, isFolder));
      if (ignored || unignored) return ignored;
    }
    return false;
  }

  /** The rules inside a folder that is not excluded. */
  enter(folder: string): IgnoreRules {
    // An inner file may have taken the folder back from an outer one, which must then not exclude its content.
    const layers = this.#layers.map((layer) => {
      const path = pathIn(layer, folder, true);
      if (!layer.patterns.ignores(path)) return layer;
      return { ...layer, patterns: compile(layer.patterns).add(`!/${path.replace(/[\\*?[\]]/g, '\\$&')}`) };
    });
    return new IgnoreRules(new IgnoreRules(layers).#with(folder));
  }

  #with(folder: string): readonly Layer[] {
    const file = join(folder, '.gitignore');
    if (!existsSync(file)) return this.#layers;
    return [{ base: folder, patterns: compile(readTextFile(file)) }, ...this.#layers];
  }
}
