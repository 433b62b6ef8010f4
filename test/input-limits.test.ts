import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { adapterFiles, adapterYaml } from './support/adapters.ts';
import { skillMd, writeFiles } from './support/git.ts';
import { rawZip } from './support/packages.ts';
import { startRegistry } from './support/registry.ts';
import { tempDir } from './support/temp.ts';

const LIMITS = {
  MAX_SOURCE_ITEMS: 3,
  MAX_SOURCE_TREE_ENTRIES: 20,
  MAX_SOURCE_TREE_OUTPUT_BYTES: 2_500,
  MAX_SOURCE_FILE_BYTES: 100_000,
  MAX_FILES: 6,
  MAX_EXPANDED_BYTES: 250_000,
  MAX_ARTIFACT_BYTES: 50_000,
  MAX_ADAPTER_FILE_BYTES: 300_000,
};
const BODY_BYTES = 4 * 1024 * 1024;

const numbered = (count, entry) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => entry(index)));
const skill = (files) => ({ 'SKILL.md': skillMd('big'), ...files });
const nested = (depth) => '['.repeat(depth) + ']'.repeat(depth);

/** Nine levels of nine aliases each: 387 million values. */
const ALIAS_BOMB = Array.from({ length: 9 }, (_, level) => {
  const item = level === 0 ? 'x' : `*a${level - 1}`;
  return `a${level}: &a${level} [${Array(9).fill(item).join(', ')}]`;
}).join('\n');

const PAST_PACKAGE_LIMITS = [
  ['MAX_SOURCE_FILE_BYTES', skill({ 'big.txt': 'x'.repeat(100_001) })],
  ['MAX_FILES', skill(numbered(6, (index) => [`${index}.txt`, 'x']))],
  ['MAX_EXPANDED_BYTES', skill(numbered(3, (index) => [`${index}.txt`, 'x'.repeat(90_000)]))],
  ['MAX_ADAPTER_FILE_BYTES', adapterFiles({ binary: 'x'.repeat(300_001) })],
];

/** A refusal names the size found, the limit, and the setting that raises it. */
function expectNamed(error, code, limit) {
  expect(error).toMatchObject({
    code,
    message: expect.stringContaining(`SKILL_REGISTRY_${limit} raises it`),
  });
  const [, found, allowed] = /is (\d+)(?: bytes)?; the limit is (\d+)/.exec(error.message);
  expect(Number(allowed)).toBe(LIMITS[limit]);
  expect(Number(found)).toBeGreaterThan(LIMITS[limit]);
}

let registry;
let namespaces = 0;

beforeAll(async () => {
  registry = await startRegistry({ settings: LIMITS });
});

const publish = (files) => registry.publish(files, { namespace: `team-${++namespaces}` });
const errorOf = async (files) => (await publish(files)).items[0].error;

describe('a repository', () => {
  it.each([
    ['MAX_SOURCE_ITEMS', numbered(4, (index) => [`s${index}/SKILL.md`, skillMd(`s${index}`)])],
    ['MAX_SOURCE_TREE_ENTRIES', numbered(21, (index) => [`${index}`, 'x'])],
    ['MAX_SOURCE_TREE_OUTPUT_BYTES', numbered(12, (index) => [`${'long'.repeat(50)}${index}`, 'x'])],
  ])('past %s is refused whole', async (limit, files) => {
    expectNamed(await publish(files).catch((error) => error), 'SOURCE_ITEM_LIMIT_EXCEEDED', limit);
  });

  it.each([
    ...PAST_PACKAGE_LIMITS,
    ['MAX_EXPANDED_BYTES', skill({ a: 'x'.repeat(90_000), b: { link: 'a' }, c: { link: 'a' } })],
    ['MAX_ARTIFACT_BYTES', skill({ 'noise.bin': randomBytes(60_000) })],
  ])('does not publish a package past %s', async (limit, files) => {
    expectNamed(await errorOf(files), 'ARTIFACT_TOO_LARGE', limit);
  });

  it('publishes a package that is exactly at its limits', async () => {
    const rest = 250_000 - 200_000 - skillMd('big').length;
    const sizes = [100_000, 100_000, rest, 0, 0];
    const { items } = await publish(
      skill(numbered(5, (index) => [`${index}.txt`, 'x'.repeat(sizes[index])])),
    );
    expect(items).toMatchObject([{ state: 'published' }]);
  });

  it.each([
    [
      'aliases in a SKILL.md',
      { 'SKILL.md': skillMd('big', undefined, `${ALIAS_BOMB}\ninputSchema: {all: *a8}`) },
      /aliases expand to over 500000 characters/,
    ],
    [
      'nesting in a SKILL.md',
      { 'SKILL.md': skillMd('big', undefined, `inputSchema: {all: ${nested(100)}}`) },
      /64 levels/,
    ],
    [
      'aliases in an adapter.yaml',
      {
        ...adapterFiles(),
        'adapter.yaml': `${adapterYaml()}${ALIAS_BOMB}\nconfig_schema: {fields: {all: {type: string, default: *a8}}}\n`,
      },
      /aliases expand to too much: over \d+/,
    ],
  ])('blocks a package with too much YAML: %s', async (_, files, message) => {
    expect(await errorOf(files)).toMatchObject({
      code: 'INVALID_MANIFEST',
      message: expect.stringMatching(message),
    });
  });
});

it.each(PAST_PACKAGE_LIMITS)(
  'an upload past %s is refused, and leaves no definition',
  async (limit, files) => {
    const parts = Object.entries(files).map(([path, file]) => ({
      path,
      content: new Blob([file.text ?? file]),
    }));
    const error = await registry.admin
      .upload({ name: 'big', namespace: 'acme' }, parts)
      .catch((refusal) => refusal);
    expectNamed(error, 'ARTIFACT_TOO_LARGE', limit);
    expect(await registry.admin.records('skillDefinitions').all()).toEqual([]);
  },
);

it.each([
  ['MAX_SOURCE_FILE_BYTES', skill({ zeros: Buffer.alloc(5_000_000) })],
  ['MAX_EXPANDED_BYTES', skill(numbered(3, (index) => [`${index}`, Buffer.alloc(90_000)]))],
])('a small ZIP that would expand past %s is not pushed', async (limit, files) => {
  const folder = writeFiles(tempDir(), { 'big.zip': rawZip(files) });
  const { status, json } = await registry.cli([
    'push',
    join(folder, 'big.zip'),
    '--namespace',
    'acme',
    '--json',
  ]);
  expect(status).toBe(1);
  expectNamed(json.items[0].error, 'ARTIFACT_TOO_LARGE', limit);
});

describe('a request body', () => {
  const post = (route, body, token = registry.adminToken) => registry.http(`/api/${route}`, { body, token });
  const tooLarge = (message) => ({
    errors: [expect.objectContaining({ code: 'REQUEST_TOO_LARGE', message: expect.stringMatching(message) })],
  });

  it('is taken up to 4 MiB, and no further', async () => {
    expect((await post('tokens:create', '{}'.padEnd(BODY_BYTES))).status).toBe(200);
    const { status, json } = await post('tokens:create', '{}'.padEnd(BODY_BYTES + 1));
    expect([status, json]).toEqual([
      413,
      tooLarge(`${BODY_BYTES + 1} bytes; the limit is ${BODY_BYTES} bytes`),
    ]);
  });

  it('is cut off at the limit where its length was not announced', async () => {
    const body = new Blob(['{}'.padEnd(20_000)]).stream();
    const headers = { 'content-type': 'application/json' };
    const response = await fetch(`${registry.url}/api/session:signIn`, {
      method: 'POST',
      headers,
      body,
      duplex: 'half',
    });
    expect(await response.json()).toEqual(tooLarge('the limit is 16384 bytes'));
  });

  it("is not looked at where it is a stranger's, or has no route", async () => {
    expect((await post('tokens:create', nested(10_000), null)).status).toBe(401);
    expect((await post('nothing:create', nested(10_000), null)).code).toBe('NOT_FOUND');
    expect((await post('skillRegistryPublic:list', nested(10_000), null)).status).toBe(405);
  });

  it.each([
    ['deep', nested(1_000_000), 'nested 1000000 levels deep; the limit is 64'],
    ['wide', JSON.stringify({ grants: Array(500_000).fill(0) }), 'about 500002 values; the limit is 200000'],
  ])('whose JSON is too %s is refused, also within an upload', async (_, json, message) => {
    const form = new FormData();
    form.set('definition', json);
    expect((await post('tokens:create', json)).json).toEqual(tooLarge(message));
    expect((await post('skillDefinitions:upload', form)).json).toEqual(tooLarge(message));
  });

  it('may hold any number of brackets and commas in its text', async () => {
    const instructions = `\\"${'[,'.repeat(200_000)}\\`;
    const { data } = await post('skillDefinitions:create', {
      name: 'brackets',
      instructions,
      title: '['.repeat(100),
    });
    expect(data.instructions).toBe(instructions);
  });
});
