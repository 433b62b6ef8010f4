import { describe, expect, it } from 'vitest';
import { verifyManifest } from './verify.ts';

const SCHEMAS = ['config_schema', 'input_schema', 'output_schema'];
const schema = (changes) => ({ fields: { at: { type: 'string', required: true, ...changes } } });
const shared = {
  name: 'tides',
  version: '1.2',
  source_url: 'https://example.org/tides',
  capabilities: ['forecast', 'lookup'],
  compatible_environments: ['shell'],
  ...Object.fromEntries(SCHEMAS.map((key) => [key, schema()])),
};
const manifest = {
  ...shared,
  schema_version: 1,
  sdk_protocol_version: 2,
  platforms: [{ os: 'linux', arch: 'arm' }],
  secrets: [{ name: 'KEY' }],
};
const info = { ...shared, sdk_protocol_version: '2', platforms: ['linux/arm'], secrets: { KEY: '' } };

const AGREES = { ok: true, divergences: [], warnings: [] };

describe('descriptions agree', () => {
  it.each([
    ['when identical', {}, {}],
    [
      'whatever the order and repeats in a set',
      { secrets: [{ name: 'KEY' }, { name: 'KEY' }] },
      { capabilities: ['lookup', 'forecast', 'lookup'] },
    ],
    [
      'when one says "*" and the other nothing',
      { compatible_environments: ['*'] },
      { compatible_environments: [] },
    ],
    [
      'when one says nothing and the other "*"',
      { compatible_environments: undefined },
      { compatible_environments: ['*'] },
    ],
    [
      'when a schema is absent or empty',
      { input_schema: undefined, output_schema: { fields: {} } },
      { input_schema: { fields: {} }, output_schema: null },
    ],
    [
      'on boolean and bool',
      { input_schema: schema({ type: 'boolean' }) },
      { input_schema: schema({ type: 'bool' }) },
    ],
    [
      'on array and list_string',
      { input_schema: schema({ type: 'array' }) },
      { input_schema: schema({ type: 'list_string' }) },
    ],
    ['despite the description', { description: 'a' }, { description: 'b' }],
    ['despite the source_url', {}, { source_url: 'https://example.org/fork' }],
    ['despite the permissions', { permissions: ['a'] }, { permissions: ['b'] }],
    ['despite the container_image', { container_image: { ref: 'a' } }, { container_image: 'b' }],
    ["despite a secret's description", {}, { secrets: { KEY: 'b' } }],
    [
      "despite a field's description and default",
      { input_schema: schema({ description: 'a', default: 1 }) },
      { input_schema: schema({ description: 'b', default_str: '2' }) },
    ],
  ])('%s', (_, declared, reported) => {
    expect(verifyManifest({ ...manifest, ...declared }, { ...info, ...reported })).toEqual(AGREES);
  });
});

describe('each compared field diverges by itself, lenient or not', () => {
  const contract = { type: 'string', required: true, sensitive: false };
  it.each([
    ['name', { name: 'waves' }, 'tides', 'waves'],
    ['version', { version: '1.2.0' }, '1.2', '1.2.0'],
    ['sdk_protocol_version', { sdk_protocol_version: '3' }, '2', '3'],
    ['capabilities', { capabilities: ['lookup'] }, ['forecast', 'lookup'], ['lookup']],
    ['platforms', { platforms: ['linux/386'] }, ['linux/arm'], ['linux/386']],
    ['secrets', { secrets: { KEY: '', OTHER: '' } }, ['KEY'], ['KEY', 'OTHER']],
    ['compatible_environments', { compatible_environments: ['*'] }, ['shell'], ['*']],
    ...SCHEMAS.flatMap((key) => [
      [`${key}.fields.at.type`, { [key]: schema({ type: 'number' }) }, 'string', 'number'],
      [`${key}.fields.at.required`, { [key]: schema({ required: false }) }, true, false],
      [`${key}.fields.at.sensitive`, { [key]: schema({ sensitive: true }) }, false, true],
      [
        `${key}.fields.constructor`,
        { [key]: { fields: { at: contract, constructor: contract } } },
        null,
        contract,
      ],
    ]),
  ])('%s', (field, reported, declared, runtime) => {
    for (const lenient of [false, true]) {
      expect(verifyManifest(manifest, { ...info, ...reported }, { lenient })).toEqual({
        ok: false,
        divergences: [
          { field, manifest: declared, runtime, message: expect.stringContaining(manifest.source_url) },
        ],
        warnings: [],
      });
    }
  });
});

it('lists every divergence, with schema fields in sorted order', () => {
  const fields = { zone: { type: 'string' }, after: { type: 'string' } };
  const { divergences } = verifyManifest(manifest, { ...info, name: 'waves', input_schema: { fields } });
  expect(divergences.map(({ field }) => field)).toEqual([
    'name',
    'input_schema.fields.after',
    'input_schema.fields.at',
    'input_schema.fields.zone',
  ]);
});

it('takes what the runtime leaves empty as a warning only when lenient', () => {
  const sparse = {
    name: 'tides',
    version: '1.2',
    sdk_protocol_version: '',
    capabilities: [],
    input_schema: null,
  };
  const { divergences } = verifyManifest(manifest, sparse);
  expect(divergences).toHaveLength(8);
  expect(verifyManifest(manifest, sparse, { lenient: true })).toEqual({
    ok: true,
    divergences: [],
    warnings: divergences,
  });
});
