/** Few enough rows that a statement on the widest table stays below both databases' limits on parameters. */
export const ROWS_PER_STATEMENT = 500;

export function* inBatches<T>(items: readonly T[], size: number = ROWS_PER_STATEMENT): Generator<T[]> {
  for (let start = 0; start < items.length; start += size) yield items.slice(start, start + size);
}
