import type { Diff } from '../api/shapes.ts';
import { diffCapabilities } from './capabilities.ts';
import { diffFiles } from './patches.ts';
import type { ChangedFile, DiffFile, DiffSide } from './types.ts';

export type { DiffSide };

/** What changed from `before`, and what `after` can do that it could not. With no `before`, all is new. */
export function diffPackages(before: DiffSide | undefined, after: DiffSide): Diff {
  const earlier = before ?? { kind: after.kind, files: [], findings: [] };
  const changes = changedFiles(earlier.files, after.files);
  return { files: diffFiles(changes), capabilities: diffCapabilities(earlier, after, changes) };
}

function changedFiles(before: DiffFile[], after: DiffFile[]): ChangedFile[] {
  const byPath = (files: DiffFile[]): Map<string, DiffFile> =>
    new Map(files.map((file) => [file.path, file]));
  const [earlier, later] = [byPath(before), byPath(after)];
  return [...new Set([...earlier.keys(), ...later.keys()])]
    .sort()
    .map((path) => ({ path, before: earlier.get(path), after: later.get(path) }))
    .filter(
      (file) =>
        file.before?.sha256 !== file.after?.sha256 || file.before?.executable !== file.after?.executable,
    );
}
