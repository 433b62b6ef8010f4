import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const cleanups = [];

/** Runs after the test file, latest first. */
export function afterFile(cleanup) {
  cleanups.push(cleanup);
}

/** Called after each test file, and after each benchmark. */
export async function cleanUp() {
  for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
}

/** An empty folder that is removed after the test file. */
export function tempDir() {
  const path = realpathSync(mkdtempSync(join(tmpdir(), 'skillreg-test-')));
  afterFile(() => rmSync(path, { recursive: true, force: true, maxRetries: 3 }));
  return path;
}

/** Makes its value at the first call, and again after a clean-up. */
export function oncePerFile(make) {
  let value;
  return () => {
    if (value === undefined) afterFile(() => (value = undefined));
    return (value ??= make());
  };
}
