import { FILE_HEADERS_ONLY, formatPatch, structuredPatch } from 'diff';
import type { Diff } from '../api/shapes.ts';
import { SKILL_FILE } from '../package/paths.ts';
import { maskSecrets } from '../scan/secrets.ts';
import { isCleanText } from '../scan/text.ts';
import type { ChangedFile, DiffFile } from './types.ts';

type FileDiff = Diff['files'][number];
type Description = Pick<FileDiff, 'patch' | 'summary'>;

const KIB = 1024;
const MAX_FILE_BYTES = 512 * KIB;
const MAX_CHANGED_LINES = 1000;
/** What one diff may spend. These are counts, not times, so that the same versions give the same diff. */
const BUDGET = { bytesRead: 8192 * KIB, patchLength: 2048 * KIB, lineComparisons: 40_000_000 };
const CONTEXT_LINES = 3;
const decoder = new TextDecoder('utf-8', { ignoreBOM: true });

export function diffFiles(changes: ChangedFile[]): FileDiff[] {
  const budget = { ...BUDGET };
  // Bulky files must not use up the budget before the ones that a reviewer reads.
  const described = new Map(
    changes.toSorted((a, b) => urgency(a) - urgency(b)).map((file) => [file, describe(file, budget)]),
  );
  return changes.map((file) => ({ path: file.path, change: changeOf(file), ...described.get(file) }));
}

function urgency({ path, before, after }: ChangedFile): number {
  return path === SKILL_FILE ? 0 : 1 + (before?.size ?? 0) + (after?.size ?? 0);
}

function changeOf({ before, after }: ChangedFile): FileDiff['change'] {
  if (!before) return 'added';
  return after ? 'modified' : 'removed';
}

function describe(file: ChangedFile, budget: typeof BUDGET): Description {
  const { before, after } = file;
  const content = before?.sha256 === after?.sha256 ? {} : describeContent(file, budget);
  if (!before || !after || before.executable === after.executable) return content;
  const mode = after.executable
    ? 'Now executable (mode 644 to 755)'
    : 'No longer executable (mode 755 to 644)';
  return { ...content, summary: content.summary ? `${content.summary}. ${mode}` : mode };
}

function describeContent({ path, before, after }: ChangedFile, budget: typeof BUDGET): Description {
  const sides = [before, after].filter((side) => side !== undefined);
  const summarize = (reason: string): Description => ({
    summary: `${reason}, ${sides.map(({ size }) => size.toLocaleString('en-US')).join(' to ')} bytes`,
  });
  if (sides.some(({ content }) => !content || !isCleanText(content))) return summarize('Binary or not UTF-8');
  if (sides.some(({ size }) => size > MAX_FILE_BYTES)) return summarize('Too large to compare');
  if (sides.every(({ size }) => size === 0)) return { summary: 'Empty file' };
  const overBudget = summarize('Left out of a diff that is already too large');
  budget.bytesRead -= (before?.size ?? 0) + (after?.size ?? 0);
  if (budget.bytesRead < 0 || budget.patchLength < 0) return overBudget;

  const [oldText, newText] = [maskedText(before), maskedText(after)];
  if (oldText === newText) return { summary: 'Only a masked secret changed' };
  const names = [before ? `a/${path}` : '/dev/null', after ? `b/${path}` : '/dev/null'] as const;
  const patch = unifiedPatch(names, oldText, newText, budget);
  if (patch === undefined) return summarize('Too many changes to compare');
  budget.patchLength -= patch.length;
  return budget.patchLength < 0 ? overBudget : { patch };
}

function maskedText(file: DiffFile | undefined): string {
  return maskSecrets(decoder.decode(file?.content));
}

function unifiedPatch(
  [oldName, newName]: readonly [string, string],
  oldText: string,
  newText: string,
  budget: typeof BUDGET,
): string | undefined {
  // Comparing costs up to lines times edits; against nothing it is linear.
  const lines = oldText && newText ? oldText.split('\n').length + newText.split('\n').length : 0;
  const maxEditLength = lines
    ? Math.min(MAX_CHANGED_LINES, Math.floor(budget.lineComparisons / lines))
    : Infinity;
  const options = { context: CONTEXT_LINES, maxEditLength };
  const patch = structuredPatch(oldName, newName, oldText, newText, undefined, undefined, options);
  const edits = patch?.hunks.flatMap((hunk) => hunk.lines).filter((line) => /^[+-]/.test(line)).length;
  budget.lineComparisons -= lines * (edits ?? maxEditLength);
  return patch && formatPatch(patch, FILE_HEADERS_ONLY);
}
