import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { makeRepository, writeFiles } from '../../../../../test/support/git.ts';
import { tempDir } from '../../../../../test/support/temp.ts';
import { DEFAULT_LIMITS } from '../../../../formats/limits.ts';
import { folderTree } from './folder-tree.ts';

const pathsIn = (root) =>
  folderTree(root, DEFAULT_LIMITS)
    .entries.map(({ path }) => path)
    .sort();

test('nested .gitignore files leave out what git leaves out', () => {
  const repository = makeRepository();
  const files = [
    'x.log',
    'X.LOG',
    'build/x',
    'a/x.log',
    'a/keep.log',
    'a/build/x',
    'a/build/x.log',
    'a/[b]/build/x',
    'a/[b]/x',
  ];
  writeFiles(repository.path, Object.fromEntries(files.map((path) => [path, ''])));
  const patterns = [
    '*.log',
    '!keep.log',
    'build/',
    '!build/',
    '/x',
    'x',
    '!x',
    'a/build',
    '*',
    '!*/',
    '**/build/x',
    '# x',
    '',
  ];
  const gitignore = fc.array(fc.constantFrom(...patterns), { maxLength: 4 }).map((lines) => lines.join('\n'));
  fc.assert(
    fc.property(gitignore, gitignore, gitignore, (top, middle, bottom) => {
      writeFiles(repository.path, { '.gitignore': top, 'a/.gitignore': middle, 'a/[b]/.gitignore': bottom });
      const kept = repository.git('ls-files', '--others', '--exclude-standard').split('\n').filter(Boolean);
      expect(pathsIn(repository.path)).toEqual(kept.sort());
    }),
    { seed: 1, numRuns: 150 },
  );
});

test.each(['\r\n', '\r'])('a .gitignore with a BOM and %j works like any other', (end) => {
  const root = writeFiles(tempDir(), {
    '.gitignore': `\ufeff.env${end}${end}out/${end}`,
    '.env': '',
    'out/a': '',
    a: '',
  });
  expect(pathsIn(root)).toEqual(['.gitignore', 'a']);
});

test("a folder inherits its work tree's rules, unless it is ignored itself", () => {
  const { path } = makeRepository();
  writeFiles(path, { '.gitignore': '.env\ndist\n', 'pdf/.env': '', 'pdf/a': '', 'dist/pdf/a': '' });
  expect(pathsIn(join(path, 'pdf'))).toEqual(['a']);
  expect(pathsIn(join(path, 'dist/pdf'))).toEqual(['a']);
});

test('a tree past the limit is refused', () => {
  const root = writeFiles(tempDir(), { a: '', b: '', c: '' });
  expect(() => folderTree(root, { ...DEFAULT_LIMITS, MAX_SOURCE_TREE_ENTRIES: 2 })).toThrow(
    /MAX_SOURCE_TREE_ENTRIES/,
  );
});
