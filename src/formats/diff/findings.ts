import type { Finding } from '../api/shapes.ts';
import { sha256Hex } from '../digest.ts';
import { readableText } from '../scan/text.ts';
import type { DiffSide } from './types.ts';

/** The findings that `before` lacks. One is known by what its line says, not by the line's number. */
export function addedFindings(before: DiffSide, after: DiffSide): Finding[] {
  const unmatched = new Map<string, number>();
  for (const key of before.findings.map(identifier(before)))
    unmatched.set(key, (unmatched.get(key) ?? 0) + 1);
  const identify = identifier(after);
  return after.findings.filter((finding) => {
    const key = identify(finding);
    const count = unmatched.get(key) ?? 0;
    unmatched.set(key, count - 1);
    return count <= 0;
  });
}

function identifier({ files }: DiffSide): (finding: Finding) => string {
  const byPath = new Map(files.map((file) => [file.path, file]));
  // Findings come file by file, so one file's lines are enough to keep.
  let current = { path: '', lines: [''] };

  function evidence({ rule, path, line }: Finding): string {
    const file = byPath.get(path);
    if (!file?.content || rule === 'copied-link') return '';
    if (rule === 'executable-binary') return file.sha256;
    if (current.path !== path)
      current = { path, lines: readableText({ path, content: file.content }).split('\n') };
    let last = line;
    while (current.lines[last - 1]?.endsWith('\\')) last++;
    return sha256Hex(
      current.lines
        .slice(line - 1, last)
        .map((text) => text.trim())
        .join('\n'),
    );
  }

  return (finding) => JSON.stringify([finding.rule, finding.path, finding.message, evidence(finding)]);
}
