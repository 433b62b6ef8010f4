import { homedir } from 'node:os';
import { join } from 'node:path';
import { sha256Hex } from '../formats/digest.ts';

const XDG_DEFAULTS = { CONFIG: '.config', CACHE: '.cache', STATE: '.local/state' };

/** A path in this user's own settings, cache or state. */
export function userPath(kind: keyof typeof XDG_DEFAULTS, ...segments: string[]): string {
  return join(
    process.env[`XDG_${kind}_HOME`] || join(homedir(), XDG_DEFAULTS[kind]),
    'skillreg',
    ...segments,
  );
}

/** A file name that stands for any text, such as an address or a path. */
export function fileNameFor(text: string): string {
  return sha256Hex(text).slice(0, 24);
}
