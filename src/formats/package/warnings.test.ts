import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { WARNING_CODES } from './warnings.ts';

test('the manual explains every warning code', () => {
  const manual = readFileSync(new URL('../../../docs/package-format.md', import.meta.url), 'utf8');
  expect(WARNING_CODES.filter((code) => !manual.includes(`| \`${code}\``))).toEqual([]);
});
