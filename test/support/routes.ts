import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { buildApp } from '../../src/server/app.ts';
import { createServices } from '../../src/server/http/services.ts';
import { openRegistry } from '../../src/server/open-registry.ts';
import { readSettings } from '../../src/server/settings/read.ts';
import { tempDir } from './temp.ts';

/** What the real app registers under the settings in `env`, as `GET /v2/{namespace}/{slug}/tags/list`. */
export async function registeredRoutes(env) {
  const routes = new Set();
  function note({ method, url, handler, onRequest }) {
    // Every route has a twin for the other methods, which only answers 405.
    if (handler === onRequest) return;
    const path = url
      .replace(/\/:(\w+)/g, '/{$1}')
      .replace('::', ':')
      .replace(/^\/-\/assets\/.*/, '/-/assets/*');
    for (const name of [method].flat()) routes.add(`${name === 'HEAD' ? 'GET' : name} ${path}`);
  }
  const watch = ({ fastify }) => fastify.addHook('onRoute', note);

  const settings = readSettings({ ...env, SKILL_REGISTRY_DATA_DIR: tempDir() });
  const registry = await openRegistry(settings, {});
  subscribe('fastify.initialization', watch);
  try {
    await (await buildApp(await createServices(registry, settings))).close();
  } finally {
    unsubscribe('fastify.initialization', watch);
    await registry.close();
  }
  return [...routes].sort();
}
