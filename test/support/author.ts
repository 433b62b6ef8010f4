import { join } from 'node:path';
import { skillMd, writeFiles } from './git.ts';
import { makeProject } from './project.ts';
import { tempDir } from './temp.ts';

/** Publishes to `registry` from the command line, as a package's author would. */
export function makeAuthor(registry) {
  const { ok } = makeProject({ url: registry.url, token: registry.adminToken });
  async function push(namespace, files, ...flags) {
    const folder = tempDir();
    writeFiles(folder, files);
    await ok('push', folder, '--namespace', namespace, '--publish', ...flags);
    return folder;
  }
  return {
    ok,
    push,
    /** Publishes `namespace/slug@version`, with its version in version.txt, and returns its folder. */
    async publish(reference, files = {}, ...flags) {
      const [namespace, slug, version] = reference.split(/[/@]/);
      const all = { 'SKILL.md': skillMd(slug, undefined, { version }), 'version.txt': version, ...files };
      const nested = Object.entries(all).map(([path, file]) => [join(slug, path), file]);
      return join(await push(namespace, Object.fromEntries(nested), ...flags), slug);
    },
  };
}
