const LOCALE = 'en';
const BYTE_UNITS = ['B', 'kB', 'MB', 'GB'];
const TIME_UNITS: [Intl.RelativeTimeFormatUnit, seconds: number][] = [
  ['year', 31_536_000],
  ['month', 2_592_000],
  ['day', 86_400],
  ['hour', 3_600],
  ['minute', 60],
];

export function formatNumber(value: number): string {
  return value.toLocaleString(LOCALE);
}

/** "1 file", "2 files". */
export function plural(count: number, noun: string): string {
  return `${formatNumber(count)} ${noun}${count === 1 ? '' : 's'}`;
}

export function formatBytes(bytes: number): string {
  const power = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), BYTE_UNITS.length - 1);
  return `${(bytes / 1000 ** power).toLocaleString(LOCALE, { maximumFractionDigits: 1 })} ${BYTE_UNITS[power]}`;
}

/** "3 days ago", "in 2 months". */
export function formatRelative(timestamp: string): string {
  const seconds = (Date.parse(timestamp) - Date.now()) / 1000;
  const unit = TIME_UNITS.find(([, length]) => Math.abs(seconds) >= length);
  if (!unit) return 'just now';
  return new Intl.RelativeTimeFormat(LOCALE).format(Math.round(seconds / unit[1]), unit[0]);
}

/** The start of a digest or commit: enough to tell two apart by eye. */
export function shortHash(hash: string): string {
  return hash.replace('sha256:', '').slice(0, 12);
}
