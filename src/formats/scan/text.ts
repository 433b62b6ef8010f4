import { isUtf8 } from 'node:buffer';
import type { PackageFile } from '../package/types.ts';

type NamedContent = Pick<PackageFile, 'path' | 'content'>;

const TEXT_NAME = /\.(?:md|mdx|markdown|txt|[bz]?a?sh|ps1|bat|cmd|py|[cm]?[jt]s|json|ya?ml|toml|html?)$/i;
const SAMPLE_BYTES = 4096;
const decoder = new TextDecoder();

export function isCleanText(content: Uint8Array): boolean {
  return !content.includes(0) && isUtf8(content);
}

/** Tells an image or a font from text with stray bytes in it, which an agent or a shell would still read. */
function isBinary({ path, content }: NamedContent): boolean {
  if (TEXT_NAME.test(path) || hasShebang(content) || isCleanText(content)) return false;
  const sample = decoder.decode(content.subarray(0, SAMPLE_BYTES));
  return sample.replace(/[^\0\uFFFD]+/g, '').length > sample.length / 20;
}

export function hasShebang(content: Uint8Array): boolean {
  return content[0] === 0x23 && content[1] === 0x21;
}

/** The text with `\n` for every line end. NUL bytes go, as they do when a shell reads a script. */
export function readableText(file: NamedContent): string {
  // Only the ASCII in a binary is of use: read as UTF-8, it would spell invisible characters by chance.
  const text = isBinary(file) ? Buffer.from(file.content).toString('latin1') : decoder.decode(file.content);
  return text.replaceAll('\0', '').replace(/\r\n?/g, '\n');
}

/** The first match of a global pattern at or after `from`. */
export function matchFrom(text: string, pattern: RegExp, from: number): RegExpExecArray | null {
  pattern.lastIndex = from;
  return pattern.exec(text);
}

/** Like `matchAll`, which copies its pattern on every call: too dear for thousands of small files. */
export function* matchesOf(text: string, pattern: RegExp): Generator<RegExpExecArray> {
  let match = matchFrom(text, pattern, 0);
  while (match) {
    yield match;
    match = matchFrom(text, pattern, match.index + match[0].length);
  }
}

export function endOfLine(text: string, index: number): number {
  const end = text.indexOf('\n', index);
  return end === -1 ? text.length : end;
}

/** Each line that a global pattern matches, once, with the index of its first match. */
export function* linesWith(text: string, pattern: RegExp): Generator<{ index: number; line: string }> {
  let match = matchFrom(text, pattern, 0);
  while (match) {
    const end = endOfLine(text, match.index);
    yield { index: match.index, line: text.slice(text.lastIndexOf('\n', match.index) + 1, end) };
    match = matchFrom(text, pattern, end + 1);
  }
}

/** Turns indexes into line numbers. Ask in rising order: the text is walked once. */
export function lineCounter(text: string): (index: number) => number {
  let line = 1;
  let end = endOfLine(text, 0);
  return (index) => {
    for (; end < index; line++) end = endOfLine(text, end + 1);
    return line;
  };
}
