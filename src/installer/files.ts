// Small files are read and written synchronously throughout the installer. An install is thousands of
// tiny operations, and handing each one to a thread takes longer than the operation.
import { mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { scratchPath } from './scratch.ts';

/** Above this, a file is worth not blocking for. */
export const LARGE_FILE_BYTES = 1024 * 1024;

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function hasErrno(error: unknown, ...codes: string[]): boolean {
  return error instanceof Error && 'code' in error && codes.includes(String(error.code));
}

/** The operation's result, or undefined if its path does not exist. */
export async function unlessMissing<T>(operation: Promise<T>): Promise<T | undefined> {
  try {
    return await operation;
  } catch (error) {
    if (hasErrno(error, 'ENOENT', 'ENOTDIR')) return undefined;
    throw error;
  }
}

/** A reader sees the old content or the new. A link at `path` is replaced, never followed. */
export function writeFileAtomically(path: string, content: string, mode = 0o666): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const temporary = scratchPath(dirname(path));
  try {
    writeFileSync(temporary, content, { mode, flag: 'wx' });
    renameSync(temporary, path);
  } catch (error) {
    rmSync(temporary, { force: true });
    throw error;
  }
}
