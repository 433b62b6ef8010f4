import { basename } from 'node:path/posix';
import type { ItemReport } from '../../../../client/workflows/index.ts';
import { table } from '../../../terminal/table.ts';
import { lines, oneLine, plural, style, symbol } from '../../../terminal/text.ts';
import { blockingFindings, formatNotes } from './notes.ts';

const MOST_ROWS = 25;
const SAMPLE_ROWS = 4;

export interface ReportView {
  command: 'import' | 'push' | 'sync' | 'check' | 'show';
  /** Follows "18 packages". */
  origin: string;
  verbose?: boolean;
  /** The ids of the items that this command published, and of those that it renamed. */
  published?: string[];
  renamed?: string[];
}

/** What became of an item, in the order of the summary. */
const VERDICTS = {
  published: { mark: symbol.ok, paint: style.green },
  ready: { mark: style.cyan('○'), paint: style.cyan },
  unchanged: { mark: style.dim('·'), paint: style.dim },
  missing: { mark: symbol.warning, paint: style.yellow },
  'awaiting review': { mark: symbol.warning, paint: style.yellow },
  'held by the scan': { mark: symbol.failed, paint: style.red },
  'not published': { mark: symbol.failed, paint: style.red },
  'in conflict': { mark: symbol.failed, paint: style.red },
  blocked: { mark: symbol.failed, paint: style.red },
};
type Verdict = keyof typeof VERDICTS;

interface Row {
  item: ItemReport;
  verdict: Verdict;
  renamed: boolean;
}

/** Fits on a screen or two whatever the number of packages, unless `verbose`. */
export function formatReport(items: ItemReport[], view: ReportView): string {
  const { verbose = false } = view;
  const published = new Set<string | null>(view.published);
  const renamed = new Set<string | null>(view.renamed);
  const rows = items.map((item) => ({
    item,
    verdict: verdictOf(item, view.command === 'show' || published.has(item.id)),
    renamed: renamed.has(item.id),
  }));
  // What is said of an unchanged package was said when it was published.
  const news = verbose ? rows : rows.filter(({ verdict }) => verdict !== 'unchanged');
  const shown = rows.length <= MOST_ROWS ? rows : news;
  const isSampled = !verbose && shown.length > MOST_ROWS;
  const notes = formatNotes(
    news.filter(({ verdict }) => verdict !== 'missing').map(({ item }) => item),
    verbose,
  );
  const advice = adviceFor(rows, view.command);
  if (isSampled || notes.counted) advice.push('Add --verbose or --json to see everything.');

  return [
    ...(isSampled ? formatSamples(shown) : [formatRows(shown)]),
    ...notes.sections,
    lines(formatSummary(rows, view.origin), ...advice.map((line) => style.dim(oneLine(line)))),
  ]
    .filter(Boolean)
    .join('\n\n');
}

function verdictOf(item: ItemReport, isNew: boolean): Verdict {
  if (item.state === 'conflict') return 'in conflict';
  if (item.state === 'blocked' || item.state === 'missing') return item.state;
  if (item.error?.code === 'REVIEW_REQUIRED') return 'awaiting review';
  if (item.error) return item.error.code === 'SCAN_BLOCKED' ? 'held by the scan' : 'not published';
  if (item.state === 'published') return isNew ? 'published' : 'unchanged';
  return blockingFindings(item).length > 0 ? 'held by the scan' : 'ready';
}

/** A few rows of each verdict, so that a rare one is not lost among hundreds. */
function formatSamples(rows: Row[]): string[] {
  return Object.keys(VERDICTS).map((verdict) => {
    const group = rows.filter((row) => row.verdict === verdict);
    const kept = group.length > SAMPLE_ROWS + 1 ? group.slice(0, SAMPLE_ROWS) : group;
    const rest = group.length - kept.length;
    return lines(formatRows(kept), rest > 0 && style.dim(`  and ${rest} more ${verdict}`));
  });
}

function formatRows(rows: Row[]): string {
  const cells = rows.map(({ item, verdict, renamed }) => {
    const { mark, paint } = VERDICTS[verdict];
    const name = item.package
      ? item.package + (item.version ? style.dim(`@${item.version}`) : '')
      : item.path;
    const isObvious = !item.package || item.path === '.' || basename(item.path) === basename(item.package);
    const folder = isObvious ? '' : style.dim(`from ${item.path}`);
    return [`${mark} ${name}`, paint(renamed ? `${verdict}, renamed` : verdict), folder];
  });
  return table(undefined, cells, { clip: true });
}

function formatSummary(rows: Row[], origin: string): string {
  const counts = Object.entries(VERDICTS).flatMap(([verdict, { paint }]) => {
    const count = rows.filter((row) => row.verdict === verdict).length;
    return count > 0 ? [paint(`${count} ${verdict}`)] : [];
  });
  const renamed = rows.filter((row) => row.renamed).length;
  return oneLine(
    `${style.bold(plural(rows.length, 'package'))} ${origin}${counts.length > 0 ? ':' : ''} ${counts.join(', ')}` +
      (renamed > 0 ? ` (${renamed} renamed)` : ''),
  ).trimEnd();
}

function adviceFor(rows: Row[], command: ReportView['command']): string[] {
  const first = (verdict: Verdict): ItemReport | undefined =>
    rows.find((row) => row.verdict === verdict)?.item;
  const [published, ready, waiting, held] = (
    ['published', 'ready', 'awaiting review', 'held by the scan'] as const
  ).map(first);
  const isIntake = command === 'import' || command === 'push';
  const resolveAdvice = 'Name a conflict with `skillreg source resolve`.';
  const conflictAdvice = {
    import:
      'Add --rename-conflicts to give conflicts free names, or choose one with `skillreg source resolve`.',
    push: 'Change the `name` of each conflict, or add --rename-conflicts.',
    check: 'Change the `name` of each conflict, or push with --rename-conflicts.',
    sync: resolveAdvice,
    show: resolveAdvice,
  };
  return [
    first('in conflict') && conflictAdvice[command],
    first('missing') && 'A missing package has left its source. Its published versions stay.',
    held && 'Remove what the scan found, or have a reviewer waive it: skillreg review approve --help',
    waiting && `A second person has to approve: skillreg review show ${waiting.package}`,
    ready && isIntake && 'Add --publish to publish what is ready.',
    ready && !isIntake && command !== 'check' && `Publish one: skillreg publish ${ready.package}`,
    published &&
      `Install ${rows.length > 1 ? 'one' : 'it'}: skillreg install ${published.package}@${published.version}`,
  ].filter((line) => typeof line === 'string');
}
