import { writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { hostPlatform } from '../../src/installer/adapter/location.ts';
import { tempDir } from './temp.ts';

export const EXAMPLE_ADAPTER = join(import.meta.dirname, '../../examples/adapters/greeter');
export const HOST = hostPlatform();
export const SOURCE_URL = 'https://example.org/harbour/tides';

const PROTO = join(import.meta.dirname, '../fixtures/adapter.proto');
const { resolve } = createRequire(import.meta.url);

/** A valid adapter.yaml. `platforms` are written `os/arch`; any other key replaces or adds to the defaults. */
export function adapterYaml({ platforms = [HOST], ...keys } = {}) {
  return stringify({
    schema_version: 1,
    name: 'tides',
    version: '1.0.0',
    description: 'Looks up high and low water.',
    source_url: SOURCE_URL,
    sdk_protocol_version: 2,
    platforms: platforms.map((platform) => ({ os: platform.split('/')[0], arch: platform.split('/')[1] })),
    ...keys,
  });
}

/**
 * The source of an adapter on a real gRPC server, which agrees with `adapterYaml()` unless `info` differs.
 * `before` is code to run first; `onInfo` and `onShutdown` replace the bodies of the two handlers.
 */
export function adapterSource({
  info = {},
  network = 'unix',
  before = '',
  onInfo = 'reply(null, info)',
  onShutdown = 'process.exit(0)',
} = {}) {
  return `#!${process.execPath}
const fs = require('node:fs');
${before};
const grpc = require(${JSON.stringify(resolve('@grpc/grpc-js'))});
const loader = require(${JSON.stringify(resolve('@grpc/proto-loader'))});
const info = ${JSON.stringify({ name: 'tides', version: '1.0.0', sdk_protocol_version: '2', platforms: [HOST], ...info })};
const service = loader.loadSync(${JSON.stringify(PROTO)}, { keepCase: true })['criteria.v2.AdapterService'];
const server = new grpc.Server();
server.addService(service, { Info(call, reply) { ${onInfo} } });
server.addService({ Shutdown: { ...service.Info, path: '/plugin.GRPCController/Shutdown' } }, { Shutdown() { ${onShutdown} } });
const socket = ${network === 'unix'} && process.env.TMPDIR + '/plugin.sock';
server.bindAsync(socket ? 'unix:' + socket : '127.0.0.1:0', grpc.ServerCredentials.createInsecure(), (error, port) => {
  if (error) throw error;
  console.log('1|2|${network}|' + (socket || '127.0.0.1:' + port) + '|grpc|');
});
`;
}

/** An adapter's folder, as `makeRepository` and `writeFiles` take it. */
export function adapterFiles({ folder = '', binary = adapterSource(), platforms = [HOST], ...keys } = {}) {
  const content = typeof binary === 'string' ? { text: binary, executable: true } : binary;
  return {
    [join(folder, 'adapter.yaml')]: adapterYaml({ platforms, ...keys }),
    ...Object.fromEntries(platforms.map((platform) => [join(folder, 'bin', platform, 'adapter'), content])),
  };
}

/** Writes an executable into a folder of its own, and returns its path. */
export function writeBinary(source) {
  const path = join(tempDir(), 'adapter');
  writeFileSync(path, source, { mode: 0o755 });
  return path;
}
