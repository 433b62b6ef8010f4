export interface PatchLine {
  kind: 'hunk' | 'context' | 'added' | 'removed';
  text: string;
  before?: number;
  after?: number;
}

const HUNK_HEADER = /^@@ -(\d+)(?:,\d+)? \+(\d+)/;

/** The lines of one file's unified diff, each with its number in the old file and in the new. */
export function numberPatch(patch: string): PatchLine[] {
  const lines: PatchLine[] = [];
  let [before, after] = [0, 0];
  for (const line of patch.split('\n')) {
    const header = HUNK_HEADER.exec(line);
    const text = line.slice(1);
    if (header) [before, after] = [Number(header[1]), Number(header[2])];
    // Before the first hunk, `---` and `+++` name the file.
    else if (lines.length === 0) continue;
    if (line.startsWith('+')) lines.push({ kind: 'added', text, after: after++ });
    else if (line.startsWith('-')) lines.push({ kind: 'removed', text, before: before++ });
    else if (line.startsWith(' ')) lines.push({ kind: 'context', text, before: before++, after: after++ });
    else if (line) lines.push({ kind: 'hunk', text: line });
  }
  return lines;
}
