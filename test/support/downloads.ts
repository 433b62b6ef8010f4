import { createCipheriv } from 'node:crypto';
import { once } from 'node:events';
import { get } from 'node:http';

/** Bytes that don't compress: the same ones for the same `seed`, a number below 256. */
export function noise(size, seed = 0) {
  return createCipheriv('aes-128-ctr', Buffer.alloc(16, seed), Buffer.alloc(16)).update(Buffer.alloc(size));
}

/**
 * Asks for a package on a connection of its own. `response` resolves at the headers, and then nothing is read
 * until the caller does so.
 */
export function beginDownload(registry, name, headers = {}) {
  const request = get(`${registry.url}/api/skillRegistryPublic:download?package=${name}`, {
    agent: false,
    headers,
  });
  const response = once(request, 'response').then(([begun]) => begun.on('error', () => {}));
  response.catch(() => {});
  return { response, hangUp: () => request.destroy() };
}

/** The value of a metric that has no labels, named without its prefix. */
export async function metric(registry, name) {
  const { bytes } = await registry.http('/metrics', { token: registry.adminToken });
  return Number(new RegExp(`^skill_registry_${name} (\\d+)$`, 'm').exec(bytes.toString())[1]);
}
