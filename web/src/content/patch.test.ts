import { createPatch } from 'diff';
import { expect, test } from 'vitest';
import { numberPatch } from './patch.ts';

test('each line gets its number in the old file and in the new, across hunks', () => {
  const patch = createPatch('a', 'a\nb\nc\nd\ne\n', 'new\na\nb\nc\nd\n', '', '', { context: 1 });
  expect(numberPatch(patch).filter(({ kind }) => kind !== 'hunk')).toEqual([
    { kind: 'added', text: 'new', after: 1 },
    { kind: 'context', text: 'a', before: 1, after: 2 },
    { kind: 'context', text: 'd', before: 4, after: 5 },
    { kind: 'removed', text: 'e', before: 5 },
  ]);
});

test('content that looks like a patch header is still shown', () => {
  const patch = createPatch('a', '-- old\n', '++ new\n@@ -1 +1 @@\n');
  expect(numberPatch(patch).slice(1)).toEqual([
    { kind: 'removed', text: '-- old', before: 1 },
    { kind: 'added', text: '++ new', after: 1 },
    { kind: 'added', text: '@@ -1 +1 @@', after: 2 },
  ]);
});
