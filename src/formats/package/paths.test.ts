import { expect, test } from 'vitest';
import { assertSafePaths, windowsRefuses } from './paths.ts';

test.each([
  [[''], 'empty'],
  [['a//b'], 'empty'],
  [['a/'], 'empty'],
  [['./a'], 'segment'],
  [['a/../../b'], 'segment'],
  [['/a'], 'absolute'],
  [['C:/a'], 'absolute'],
  [['a\\b'], 'backslash'],
  [['a\u001b[2J'], '"a\\u001b[2J" has a control character'],
  [['a\ud800'], 'not valid Unicode'],
  [['a'.repeat(501)], 'over 500 characters'],
  [['a', 'a'], 'twice'],
  [['Notes.md', 'notes.md'], '"notes.md" differs from "Notes.md"'],
  [['caf\u00e9', 'cafe\u0301'], 'Unicode form'],
  [['a/b/c', 'A'], '"A" is both a file and a folder'],
])('%j is refused', (paths, fault) => {
  expect(() => assertSafePaths(paths)).toThrow(fault);
});

test('all unsafe paths are named together', () => {
  expect(() => assertSafePaths(['../a', 'fine', '/b', 'c\\d'])).toThrow(/"\.\.\/a".*"\/b".*"c\\d"/);
});

test('odd but harmless names pass, and length counts characters', () => {
  expect(() =>
    assertSafePaths(['.env', '..a', 'a..b/...', 'a:b', 'я/表.md', '😀'.repeat(500)]),
  ).not.toThrow();
});

test('names that Windows refuses are told from those that it takes', () => {
  const refused = ['a:b', 'what?', 'aux.md', 'x/NUL/y', 'dot./a', 'space '];
  expect([...refused, 'auxiliary.md', 'com10', '.env'].filter(windowsRefuses)).toEqual(refused);
});
