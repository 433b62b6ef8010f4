import { existsSync, realpathSync } from 'node:fs';
import { delimiter, join } from 'node:path';

export function shellWord(word: string): string {
  if (/^[\w@%+=:,./-]+$/.test(word)) return word;
  return process.platform === 'win32' ? `"${word}"` : `'${word.replaceAll("'", "'\\''")}'`;
}

/** How to run this program from another terminal, where `npm start` and `npx` have added nothing to PATH. */
export function invocation(): string {
  const script = realpathSync(process.argv[1] ?? '');
  const isOnPath = (process.env.PATH ?? '')
    .split(delimiter)
    .filter((folder) => !folder.includes('node_modules'))
    .map((folder) => join(folder, 'skillreg'))
    .some((path) => existsSync(path) && realpathSync(path) === script);
  return isOnPath ? 'skillreg' : `node ${shellWord(script)}`;
}
