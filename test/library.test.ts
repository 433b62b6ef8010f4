import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cliEnv } from './support/cli.ts';
import { tempDir } from './support/temp.ts';

/** Runs a module that imports the built package by its name, and returns the JSON that it prints. */
function run(source, env) {
  const options = { cwd: join(import.meta.dirname, '..'), env: cliEnv(env), encoding: 'utf8' };
  return JSON.parse(execFileSync(process.execPath, ['--input-type=module', '--eval', source], options));
}

test('a program embeds a registry, publishes through the client, and ends by itself once it has closed it', () => {
  const printed = run(
    `import { startServer, RegistryError } from 'skill-registry';
     import { RegistryClient } from 'skill-registry/client';
     const server = await startServer({ port: 0, env: { SKILL_REGISTRY_DATA_DIR: process.env.DATA, SKILL_REGISTRY_LOG_LEVEL: 'silent' } });
     const client = new RegistryClient({ url: server.url, token: server.adminToken });
     const files = [{ path: 'SKILL.md', content: new Blob(['---\\nname: note\\ndescription: Takes notes.\\n---\\n']) }];
     const { id } = await client.upload({ name: 'note', namespace: 'acme', registryExportEnabled: true }, files);
     const { sourceId } = await client.admin('connectDefinitions', { namespace: 'acme', skillDefinitionIds: [id] });
     await client.admin('sync', { sourceId });
     const [item] = await client.records('skillRegistrySourceItems').all({ sourceId });
     await client.admin('publish', { sourceItemId: item.id });
     const { latest } = await client.get({ package: 'acme/note' });
     const error = await client.get({ package: 'acme/none' }).catch((error) => error);
     await server.close();
     console.log(JSON.stringify([latest.version, error instanceof RegistryError, error.code]));`,
    { DATA: tempDir() },
  );
  expect(printed).toEqual(['1.0.0', true, 'PACKAGE_NOT_FOUND']);
});

test('the server and client entries export only what is promised', () => {
  const printed = run(
    `console.log(JSON.stringify([Object.keys(await import('skill-registry')), Object.keys(await import('skill-registry/client'))]))`,
  );
  expect(printed).toEqual([
    ['RegistryError', 'startServer'],
    ['RegistryClient', 'RegistryError'],
  ]);
});
