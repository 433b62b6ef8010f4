import { existsSync } from 'node:fs';
import { RegistryError } from '../../../formats/api/errors.ts';
import type { Registry } from '../../../registry/registry.ts';
import { openRegistry, sqlitePath } from '../../../server/open-registry.ts';
import { readSettings } from '../../../server/settings/read.ts';

/** Opens the server's own backends. In the wrong folder it refuses, rather than report on a new, empty registry. */
export async function withRegistry<T>(
  work: (registry: Registry) => Promise<T>,
  { mayCreate = false } = {},
): Promise<T> {
  const settings = readSettings(process.env);
  if (!mayCreate && !settings.DATABASE_URL && !existsSync(sqlitePath(settings))) {
    throw new RegistryError('FILE_SYSTEM_ERROR', `There is no registry at ${sqlitePath(settings)}.`, {
      hint: "Run this with the server's settings: SKILL_REGISTRY_DATA_DIR or SKILL_REGISTRY_DATABASE_URL.",
    });
  }
  const registry = await openRegistry(settings, process.env);
  try {
    return await work(registry);
  } finally {
    await registry.close();
  }
}
