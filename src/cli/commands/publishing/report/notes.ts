// Errors, findings and warnings: each under its folder while they are few, else counted by kind.
import type { ItemReport } from '../../../../client/workflows/index.ts';
import type { Finding, Warning } from '../../../../formats/api/shapes.ts';
import { formatFinding } from '../../../terminal/diff.ts';
import { table } from '../../../terminal/table.ts';
import { indent, lines, oneLine, style, symbol } from '../../../terminal/text.ts';

const MOST_LISTED = 10;

interface Note {
  item: ItemReport;
  /** An error's or warning's code, or a finding's rule. */
  kind: string;
  mark: string;
  /** Whether it stops the package from being published. */
  stops: boolean;
  message: string;
  text: string;
}

export function blockingFindings({ findings }: { findings: Finding[] }): Finding[] {
  return findings.filter(({ severity }) => severity === 'block');
}

export function formatWarning({ code, message }: Warning): string {
  return oneLine(`${symbol.warning} ${message} ${style.dim(`[${code}]`)}`);
}

function notesOf(item: ItemReport): Note[] {
  const notes: Note[] = [];
  if (item.error) {
    const { code, message, hint } = item.error;
    const text = lines(
      oneLine(`${symbol.failed} ${message} ${style.dim(`[${code}]`)}`),
      hint && `  ${oneLine(hint)}`,
    );
    notes.push({ item, kind: code, mark: symbol.failed, stops: true, message, text });
  }
  for (const finding of item.findings) {
    const stops = finding.severity === 'block' && item.state !== 'published';
    const message = `${finding.path}:${finding.line} ${finding.message}`;
    const mark = stops ? symbol.failed : symbol.warning;
    notes.push({ item, kind: finding.rule, mark, stops, message, text: `${mark} ${formatFinding(finding)}` });
  }
  for (const warning of item.warnings) {
    const { code, message } = warning;
    notes.push({
      item,
      kind: code,
      mark: symbol.warning,
      stops: false,
      message,
      text: formatWarning(warning),
    });
  }
  return notes;
}

function groupBy<Key>(notes: Note[], keyOf: (note: Note) => Key): Map<Key, Note[]> {
  const groups = new Map<Key, Note[]>();
  for (const note of notes) {
    const group = groups.get(keyOf(note));
    if (group) group.push(note);
    else groups.set(keyOf(note), [note]);
  }
  return groups;
}

/** What stops a package is listed before anything else is. `counted` says whether anything was not listed. */
export function formatNotes(items: ItemReport[], verbose: boolean): { sections: string[]; counted: boolean } {
  const notes = items.flatMap(notesOf);
  const listed = new Set(verbose || notes.length <= MOST_LISTED ? notes : []);
  const stoppers = groupBy(
    notes.filter(({ stops }) => stops),
    ({ kind }) => kind,
  );
  for (const group of [...stoppers.values()].sort((first, second) => first.length - second.length)) {
    if (listed.size + group.length <= MOST_LISTED) for (const note of group) listed.add(note);
  }

  const byFolder = groupBy(
    notes.filter((note) => listed.has(note)),
    ({ item }) => item,
  );
  const sections = [...byFolder].map(([item, group]) =>
    lines(style.bold(oneLine(labelOf(item))), indent(group.map(({ text }) => text).join('\n'))),
  );
  const rest = notes.filter((note) => !listed.has(note));
  if (rest.length > 0) sections.push(tally(rest));
  return { sections, counted: rest.length > 0 };
}

function labelOf(item: ItemReport): string {
  return item.path === '.' ? (item.package ?? 'The top folder') : item.path;
}

function tally(notes: Note[]): string {
  const rows = [...groupBy(notes, ({ kind }) => kind).values()]
    .flatMap((group) =>
      group[0] ? [{ ...group[0], count: new Set(group.map(({ item }) => item)).size }] : [],
    )
    .sort((first, second) => Number(second.stops) - Number(first.stops) || second.count - first.count)
    .map(({ mark, kind, count, item, message }) => [
      `${mark} ${kind}`,
      count,
      `${labelOf(item)}: ${message}`,
    ]);
  return table(['  note', 'packages', 'for example'], rows, { clip: true });
}
