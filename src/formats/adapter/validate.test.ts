import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { format, resolveConfig } from 'prettier';
import { describe, expect, it } from 'vitest';
import { Manifest, manifestJsonSchema } from './manifest.ts';
import { checkManifest, parseManifest } from './parse.ts';
import { validateManifest } from './validate.ts';

const reference = parseManifest(readFileSync('examples/adapters/greeter/adapter.yaml'));
const faultsOf = (keys, options) => validateManifest({ ...reference, ...keys }, options).errors;
const typed = (type) => ({ fields: { at: { type } } });

describe('the reference manifest', () => {
  it('is valid, and uses every key', () => {
    expect(validateManifest(reference)).toEqual({ valid: true, errors: [], warnings: [] });
    expect(Object.keys(reference).sort()).toEqual(Object.keys(Manifest.shape).sort());
  });
});

describe('each rule fails by itself', () => {
  it.each([
    ['schema_version', 0],
    ['schema_version', 2],
    ['schema_version', '1'],
    ['name', ''],
    ['name', 'Tides'],
    ['name', '7seas'],
    ['name', 'tide_table'],
    ['name', 'tides\n'],
    ...['', 'v1.4.0', '1.4-beta', '1.4+build', '1.04.0', '1.4.0-rc.01', '1.4.0-', '1.4.0+', '1.2.3.4'].map(
      (v) => ['version', v],
    ),
    ['source_url', ''],
    ['sdk_protocol_version', 1],
    ['sdk_protocol_version', 3],
    ['platforms', []],
  ])('%s: %j', (field, value) => {
    expect(faultsOf({ [field]: value })).toEqual([{ field, value, message: expect.stringContaining(field) }]);
  });

  it.each([
    ['platforms[0].os', 'Linux', (os) => ({ platforms: [{ os, arch: 'arm' }] })],
    ['platforms[0].os', '', (os) => ({ platforms: [{ os, arch: 'arm' }] })],
    [
      'platforms[1].arch',
      'x86-64',
      (arch) => ({ platforms: [reference.platforms[0], { os: 'linux', arch }] }),
    ],
    ['config_schema.fields.at.type', 'bool', (type) => ({ config_schema: typed(type) })],
    ['input_schema.fields.at.type', '', (type) => ({ input_schema: typed(type) })],
    ['output_schema.fields.at.type', 'String', (type) => ({ output_schema: typed(type) })],
    ['secrets[0].name', '', (name) => ({ secrets: [{ name }] })],
    ['compatible_environments[1]', 'remote-host', (name) => ({ compatible_environments: ['*', name] })],
    ['compatible_environments[0]', '', (name) => ({ compatible_environments: [name] })],
    ['container_image.digest', `sha256:${'a'.repeat(63)}`, (digest) => ({ container_image: { digest } })],
    ['container_image.digest', `sha512:${'a'.repeat(64)}`, (digest) => ({ container_image: { digest } })],
    ['container_image.digest', `sha256:${'A'.repeat(64)}`, (digest) => ({ container_image: { digest } })],
    ['container_image.digest', `md5:${'a'.repeat(32)}`, (digest) => ({ container_image: { digest } })],
  ])('%s: %j', (field, value, keys) => {
    expect(faultsOf(keys(value))).toEqual([{ field, value, message: expect.stringContaining(field) }]);
  });

  it.each([
    ['c:\\adapters\\tides', 'one-letter scheme'],
    ['git@example.org:harbour/tides.git', 'must start with a scheme'],
    [' https://example.org', 'must start with a scheme'],
    ['https://example.org:eighty/', 'port'],
    ['https://example.org:1:2/', 'port'],
    ['https://exa mple.org/', 'host'],
    ['https://ex%41mple.org/', 'host'],
    ['https://a[::1]/', 'port'],
    ['https://[192.0.2.1]/', 'IPv6'],
    ['https://[::1/', 'IPv6'],
    ['https://[fe80::1%25]/', 'IPv6'],
    ['https://é@example.org/', 'user name'],
    ['https://example.org/100%', 'stray %'],
    ['urn:a#%zz', 'stray %'],
  ])('source_url: %s, quoted as written', (url, cause) => {
    const [{ message }] = faultsOf({ source_url: url });
    expect(message).toContain(`"${url}"`);
    expect(message).toContain(cause);
  });

  it('source_url: a control character, shown as an escape', () => {
    expect(faultsOf({ source_url: 'https://example.org/\t' })[0].message).toContain(
      '/\\t" holds a control character',
    );
  });
});

describe('what Criteria accepts is accepted', () => {
  it.each([
    ...['3', '1.2', '1.10', '1.0.0-0a', '1.0.0+001'].map((version) => ({ version })),
    ...[
      'https://example.org/a b',
      'https://example.org:99999',
      'https://example.org:/',
      'https://example.org/?100%',
      'https://example.org/#\t',
      'https://a@b:c%20d@example.org',
      'https://bücher.example/',
      'https://[fe80::1%25en0]:80/',
      'postgres://a:1,b:2/c',
      'urn:100%',
    ].map((url) => ({ source_url: url })),
    { container_image: { ref: 'registry.example.org/tides:1' } },
    { container_image: { digest: '' } },
    { compatible_environments: [] },
  ])('%j', (keys) => expect(faultsOf(keys)).toEqual([]));
});

describe('allowUnknownTypes', () => {
  it('makes an unknown type a warning, for that call only', () => {
    const manifest = { ...reference, input_schema: typed('date') };
    expect(validateManifest(manifest, { allowUnknownTypes: true })).toMatchObject({
      valid: true,
      warnings: [{ value: 'date' }],
    });
    expect(validateManifest(manifest).valid).toBe(false);
  });

  it('leaves an empty type an error', () => {
    expect(faultsOf({ input_schema: typed('') }, { allowUnknownTypes: true })).toHaveLength(1);
  });
});

it("reports every fault once, with its line: wrong types first, then the rules in Criteria's order", () => {
  const { errors } = checkManifest(
    [
      'secrets: [{ required: true }]',
      'platforms:',
      '  - linux/amd64',
      '  - { os: Linux, arch: arm }',
      'sdk_protocol_version: 1',
      'input_schema: { fields: { __proto__: { type: date } } }',
      'name: Tides',
      'schema_version: "1"',
    ].join('\n'),
  );
  expect(errors.map(({ field, line }) => [field, line])).toEqual([
    ['platforms[0]', 3],
    ['schema_version', 8],
    ['name', 7],
    ['version', undefined],
    ['source_url', undefined],
    ['sdk_protocol_version', 5],
    ['platforms[1].os', 4],
    ['input_schema.fields.__proto__.type', 6],
    ['secrets[0].name', 1],
  ]);
});

it('has a JSON Schema for editors that matches the rules (`vitest run -u` rewrites it)', async () => {
  const path = 'docs/adapter.schema.json';
  const text = await format(JSON.stringify(manifestJsonSchema()), {
    ...(await resolveConfig(path)),
    parser: 'json',
  });
  await expect(text).toMatchFileSnapshot(resolve(path));
});
