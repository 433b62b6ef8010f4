import { isTerminal } from './output.ts';
import { oneLine, style, truncate, widthOf } from './text.ts';

export type Cell = string | number | null | undefined;

const GAP = 2;
const NARROWEST_CUT = 20;

/** Aligned columns under an optional heading. `clip` cuts the last column to fit a terminal. */
export function table(heading: string[] | undefined, rows: Cell[][], { clip = false } = {}): string {
  const cells = [...(heading ? [heading.map((title) => style.dim(title.toUpperCase()))] : []), ...rows].map(
    (row) => row.map((cell) => oneLine(String(cell ?? ''))),
  );
  const widths: number[] = [];
  for (const row of cells) {
    row.forEach((cell, column) => (widths[column] = Math.max(widths[column] ?? 0, widthOf(cell))));
  }
  const columns = clip && isTerminal(process.stdout) ? process.stdout.columns || 80 : Infinity;
  return cells
    .map((row) => {
      const start = row
        .slice(0, -1)
        .map((cell, column) => cell + ' '.repeat((widths[column] ?? 0) - widthOf(cell) + GAP))
        .join('');
      return (
        start + truncate(row.at(-1) ?? '', Math.max(NARROWEST_CUT, columns - widthOf(start)))
      ).trimEnd();
    })
    .join('\n');
}

/** Labelled values, one to a line. Empty ones are left out. */
export function fields(values: Record<string, Cell>): string {
  const present = Object.entries(values).filter(([, value]) => (value ?? '') !== '');
  return table(
    undefined,
    present.map(([label, value]) => [style.dim(label), value]),
  );
}
