import { readFileSync } from 'node:fs';
import { RegistryError } from '../../../../formats/api/errors.ts';

/** A UTF-8 file, without its BOM and with plain line ends. */
export function readTextFile(path: string): string {
  const text = new TextDecoder().decode(readFileSync(path));
  if (/[\0\ufffd]/.test(text)) {
    throw new RegistryError('FILE_SYSTEM_ERROR', `${path} is not UTF-8 text.`, { hint: 'Save it as UTF-8.' });
  }
  return text.replace(/\r\n?/g, '\n');
}
