import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { adapterSource, adapterYaml, EXAMPLE_ADAPTER, SOURCE_URL, writeBinary } from './support/adapters.ts';
import { runCli } from './support/cli.ts';
import { tempDir } from './support/temp.ts';

const GREETER = join(EXAMPLE_ADAPTER, 'bin/linux/amd64/greeter');

const run = (...args) => runCli(['adapter', ...args]);

function manifestFile(text) {
  const path = join(tempDir(), 'adapter.yaml');
  writeFileSync(path, text);
  return path;
}

describe('adapter validate', () => {
  it('accepts the reference manifest, given its folder', async () => {
    const { status, json } = await run('validate', EXAMPLE_ADAPTER, '--json');
    expect([status, json]).toEqual([0, { valid: true, errors: [], warnings: [] }]);
  });

  it('lists every fault with its file and line, and exits 1', async () => {
    const file = manifestFile(adapterYaml({ name: 'Tides', version: 'v1.0.0' }));
    const { status, stdout } = await run('validate', file);
    expect(status).toBe(1);
    expect(stdout).toContain(`${file}:2: name "Tides" must be lower-case`);
    expect(stdout).toContain(`${file}:3: version "v1.0.0" must be`);
  });

  it('reports malformed YAML as a fault without a field', async () => {
    const { status, json } = await run('validate', manifestFile('name: [tides'), '--json');
    expect([status, json]).toMatchObject([1, { valid: false, errors: [{ field: null, line: 1 }] }]);
  });

  it('takes an unknown type as a warning only when asked', async () => {
    const file = manifestFile(adapterYaml({ input_schema: { fields: { at: { type: 'date' } } } }));
    const fault = { field: 'input_schema.fields.at.type', value: 'date' };
    expect(await run('validate', file, '--json')).toMatchObject({ status: 1, json: { errors: [fault] } });
    expect(await run('validate', file, '--json', '--manifest-allow-unknown-types')).toMatchObject({
      status: 0,
      json: { valid: true, warnings: [fault] },
    });
  });

  it('names a file that is not there', async () => {
    const { status, json } = await run('validate', 'absent.yaml', '--json');
    expect([status, json.errors[0].message]).toEqual([1, expect.stringContaining('absent.yaml')]);
  });
});

describe('adapter annotations', () => {
  it('prints the map', async () => {
    const { json } = await run('annotations', join(EXAMPLE_ADAPTER, 'adapter.yaml'), '--json');
    expect(json['dev.criteria.adapter.platforms']).toBe('linux/amd64');
  });

  it('refuses an invalid manifest', async () => {
    const { status, json } = await run('annotations', manifestFile(adapterYaml({ name: '' })), '--json');
    expect([status, json.errors[0].code]).toEqual([1, 'INVALID_MANIFEST']);
  });
});

describe('adapter inspect', () => {
  it("prints the example adapter's Info, given a bare file name", async () => {
    const { stdout } = await runCli(['adapter', 'inspect', 'greeter'], { cwd: dirname(GREETER) });
    expect(stdout).toMatch(/Version +1\.0\.0/);
    expect(stdout).toMatch(/reply_link +string, sensitive/);
  });

  it("keeps a binary's control characters from the terminal", async () => {
    const { stdout } = await run(
      'inspect',
      writeBinary(adapterSource({ info: { description: 'a\x1b[2Jb' } })),
    );
    expect(stdout).toContain('a\\u001b[2Jb');
  });

  it('takes a timeout that is no number as wrong usage', async () => {
    expect((await run('inspect', GREETER, '--timeout', 'soon')).status).toBe(2);
  });
});

describe('adapter verify', () => {
  it.each([
    ['what it emits', []],
    ['the reference manifest', ['--manifest', join(EXAMPLE_ADAPTER, 'adapter.yaml')]],
  ])('finds that the example adapter agrees with %s', async (_, args) => {
    const { status, json } = await run('verify', GREETER, ...args, '--json');
    expect([status, json]).toEqual([0, { ok: true, divergences: [], warnings: [] }]);
  });

  it('with --lenient, warns of an empty field and still refuses a contradiction', async () => {
    const verify = (info, ...flags) =>
      run(
        'verify',
        writeBinary(adapterSource({ info })),
        '--manifest',
        manifestFile(adapterYaml()),
        '--json',
        ...flags,
      );
    const empty = { field: 'sdk_protocol_version', manifest: '2', runtime: '' };
    const contradiction = {
      field: 'version',
      runtime: '2.0.0',
      message: expect.stringContaining(SOURCE_URL),
    };

    expect(await verify({ sdk_protocol_version: '' })).toMatchObject({
      status: 1,
      json: { divergences: [empty] },
    });
    expect(await verify({ sdk_protocol_version: '' }, '--lenient')).toMatchObject({
      status: 0,
      json: { ok: true, warnings: [empty] },
    });
    expect(await verify({ version: '2.0.0' }, '--lenient')).toMatchObject({
      status: 1,
      json: { ok: false, divergences: [contradiction] },
    });
  });
});

describe('skill-registry/adapter', () => {
  it('parses a file having loaded no server, native module or gRPC', () => {
    const program = `
      import { createRequire } from 'node:module';
      import { parseManifestFile } from 'skill-registry/adapter';
      const { name } = await parseManifestFile(process.argv[1]);
      console.log(JSON.stringify({ name, loaded: Object.keys(createRequire(import.meta.url).cache) }));`;
    const args = ['--input-type=module', '-e', program, join(EXAMPLE_ADAPTER, 'adapter.yaml')];
    const { name, loaded } = JSON.parse(execFileSync(process.execPath, args, { encoding: 'utf8' }));
    expect(name).toBe('greeter');
    expect(new Set(loaded.map((path) => /.*node_modules\/([^/]+)/.exec(path)?.[1]))).toEqual(
      new Set(['yaml']),
    );
  });

  it('has its reference manifest quoted in the docs', () => {
    expect(readFileSync('docs/adapters.md', 'utf8')).toContain(
      readFileSync(join(EXAMPLE_ADAPTER, 'adapter.yaml'), 'utf8'),
    );
  });
});
