import { expect, test } from 'vitest';
import { skillMd } from '../../../test/support/git.ts';
import { memoryTree } from '../../../test/support/packages.ts';
import { digestOf, sha256Hex } from '../digest.ts';
import { DEFAULT_LIMITS } from '../limits.ts';
import { findPackageFolders } from './folders.ts';
import { inspectFolder } from './inspect.ts';

async function inspect(files) {
  const tree = memoryTree(files);
  const [folder] = await findPackageFolders(tree, DEFAULT_LIMITS);
  return inspectFolder(folder, tree);
}

test("a candidate's digest covers paths, bytes and executable bits, and nothing outside its folder", async () => {
  const text = skillMd('a');
  const { candidateDigest } = await inspect({ 'x/a/SKILL.md': { text, executable: true }, other: '' });
  expect(candidateDigest).toBe(
    digestOf(`[{"executable":true,"path":"SKILL.md","sha256":"${sha256Hex(text)}"}]`),
  );
});

test("a candidate has its folder's warnings, then those of its content, and the scan's findings", async () => {
  const candidate = await inspect({ 'a/SKILL.md': skillMd('b'), 'a/l': { target: 'SKILL.md' } });
  expect(candidate.warnings.map(({ code }) => code)).toEqual(['LINK_COPIED', 'NAME_NOT_FOLDER']);
  expect(candidate.findings).toMatchObject([{ severity: 'warn', path: 'l' }]);
});

test('a blocked folder throws what blocks it', async () => {
  await expect(inspect({ 'SKILL.md': '', l: { target: 'gone' } })).rejects.toMatchObject({
    code: 'ARTIFACT_UNSAFE_PATH',
  });
});

test("an adapter's digest follows its binary", async () => {
  const manifest = JSON.stringify({
    schema_version: 1,
    name: 'echo',
    version: '1.2',
    description: 'Echoes.',
    source_url: 'https://example.com/echo',
    platforms: [{ os: 'linux', arch: 'amd64' }],
    sdk_protocol_version: 2,
  });
  const withBinary = (text) => inspect({ 'adapter.yaml': manifest, 'bin/linux/amd64/echo': text });
  const first = await withBinary('one');
  expect(first).toMatchObject({ slug: 'echo', description: 'Echoes.', declaredVersion: '1.2.0' });
  expect((await withBinary('two')).candidateDigest).not.toBe(first.candidateDigest);
});
