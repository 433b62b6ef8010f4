import { describe, expect, it } from 'vitest';
import { adapterYaml } from '../../../test/support/adapters.ts';
import { digestOf } from '../digest.ts';
import { buildOciManifest, ociTags, parseOciManifest } from './oci.ts';
import { readAdapterPackage } from './package.ts';

const platforms = ['linux/amd64', 'darwin/arm64'];
const BINARIES = { 'bin/darwin/arm64/tides': 'mach-o', 'bin/linux/amd64/tides': 'elf' };

function read(keys = {}, binaries = BINARIES) {
  const contents = { 'adapter.yaml': adapterYaml({ platforms, ...keys }), ...binaries };
  const files = Object.entries(contents).map(([path, text]) => ({
    path,
    id: path,
    size: text.length,
    executable: false,
  }));
  const reader = {
    read: async (id) => Buffer.from(contents[id]),
    async *stream(id) {
      for (const character of contents[id]) yield Buffer.from(character);
    },
  };
  return readAdapterPackage(
    { path: '.', name: 'folder', kind: 'adapter', files, copiedLinks: [], warnings: [] },
    reader,
  );
}

describe("an adapter's folder", () => {
  it('takes its slug from the name, and its version in full', async () => {
    expect(await read({ version: '1.10' })).toMatchObject({
      slug: 'tides',
      version: '1.10.0',
      manifest: { version: '1.10' },
    });
  });

  it.each([
    ['bin/darwin/arm64/ has no file', { 'bin/linux/amd64/tides': 'elf' }],
    ['bin/linux/amd64/ has 2 files', { ...BINARIES, 'bin/linux/amd64/tides.sig': 'x' }],
    ['plan9/386, which is not among its platforms', { ...BINARIES, 'bin/plan9/386/tides': 'x' }],
    ['bin/tides is not at bin/<os>/<arch>/<file>', { ...BINARIES, 'bin/tides': 'x' }],
    ['bin/linux/amd64/tides is empty', { ...BINARIES, 'bin/linux/amd64/tides': '' }],
  ])('is refused with "%s"', async (cause, binaries) => {
    await expect(read({}, binaries)).rejects.toMatchObject({
      code: 'INVALID_MANIFEST',
      message: expect.stringContaining(cause),
    });
  });

  it.each([
    [{ name: 'Tides' }, 'line 2: name "Tides"'],
    [{ name: 'tides-' }, "cannot be a package's name"],
    [{ version: `1.0.0-${'a'.repeat(60)}` }, 'too long'],
    [{ version: '9'.repeat(20) }, 'too long'],
  ])('is refused, not renamed or renumbered, with %j', async (keys, cause) => {
    await expect(read(keys)).rejects.toThrow(cause);
  });
});

describe('the OCI manifest', () => {
  it('has adapter.yaml, then a layer for each binary, and the annotations', async () => {
    const adapter = await read();
    const layer = (mediaType, title, content) => ({
      mediaType,
      digest: digestOf(content),
      size: content.length,
      annotations: { 'org.opencontainers.image.title': title },
    });
    expect(parseOciManifest(buildOciManifest(adapter, 'sha256:key'))).toMatchObject({
      config: { mediaType: 'application/vnd.criteria.adapter.v1+json', digest: digestOf('{}'), size: 2 },
      layers: [
        layer('application/vnd.oci.image.layer.v1.tar', 'adapter.yaml', adapter.manifestBytes),
        ...Object.entries(BINARIES).map((file) =>
          layer('application/vnd.criteria.adapter.binary.v1', ...file),
        ),
      ],
      annotations: {
        'dev.criteria.adapter.platforms': 'linux/amd64,darwin/arm64',
        'dev.criteria.adapter.signer': 'sha256:key',
      },
    });
  });

  it.each(['<html>', '{"schemaVersion":2,"layers":[]}'])('is not read from %s', (text) => {
    expect(() => parseOciManifest(Buffer.from(text))).toThrow("not an adapter's");
  });

  it.each([
    ['3', ['3', '3.0.0', 'v3.0.0']],
    ['1.2', ['1.2', '1.2.0', 'v1.2.0']],
    ['2.0.0-rc.1+git.7', ['2.0.0-rc.1_git.7', 'v2.0.0-rc.1_git.7']],
  ])('of version %s is tagged %j', (version, tags) => expect(ociTags(version)).toEqual(tags));
});
