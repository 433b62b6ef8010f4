import { randomInt } from 'node:crypto';
import { scanPackage } from './scan.ts';

const ALPHANUMERIC = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789';

/** Keys are made at run time, so that no scanner takes this repository for a leak. */
export function randomText(length: number, alphabet = ALPHANUMERIC) {
  return Array.from({ length }, () => alphabet[randomInt(alphabet.length)]).join('');
}

export function scanFiles(files: Record<string, string | Uint8Array>) {
  return scanPackage({
    files: Object.entries(files).map(([path, content]) => ({
      path,
      executable: false,
      content: Buffer.from(content),
    })),
    unread: [],
    copiedLinks: [],
  });
}

export async function rulesIn(content: string | Uint8Array, path = 'SKILL.md') {
  const { findings } = await scanFiles({ [path]: content });
  return findings.map(({ rule }) => rule);
}

export function asTags(text: string) {
  return String.fromCodePoint(...[...text].map((letter) => 0xe0000 + letter.charCodeAt(0)));
}
