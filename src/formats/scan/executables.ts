import { isCleanText } from './text.ts';

/** Each format by its first bytes, in hex. */
const FORMATS: [name: string, start: RegExp][] = [
  ['an ELF program', /^7f454c46/],
  ['a Windows program', /^4d5a/],
  ['a Mach-O program', /^(?:feedfac[ef]|c[ef]faedfe)/],
  ['a universal Mach-O program or a Java class', /^cafebab[ef]/],
  ['a WebAssembly module', /^0061736d/],
  ['compiled Python', /^..0[de]0d0a/],
];

/** What kind of compiled code the bytes are, whatever the file's name or mode says. */
export function executableFormat(content: Uint8Array): string | undefined {
  const start = Buffer.from(content.subarray(0, 4)).toString('hex');
  const [name] = FORMATS.find(([, pattern]) => pattern.test(start)) ?? [];
  // Text may well start with "MZ".
  return name && !isCleanText(content) ? name : undefined;
}
