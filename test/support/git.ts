import { execFileSync } from 'node:child_process';
import {
  chmodSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { tempDir } from './temp.ts';

/** Keeps the configuration of whoever runs the tests out of their repositories. */
const GIT_ENV = {
  PATH: process.env.PATH,
  GIT_CONFIG_GLOBAL: '/dev/null',
  GIT_CONFIG_NOSYSTEM: '1',
  GIT_AUTHOR_NAME: 'author',
  GIT_AUTHOR_EMAIL: 'author@example.com',
  GIT_COMMITTER_NAME: 'author',
  GIT_COMMITTER_EMAIL: 'author@example.com',
};

/** A small SKILL.md. `extraFrontmatter` is lines of YAML, or an object of further fields. */
export function skillMd(name, description = `Helps with ${name}.`, extraFrontmatter = '') {
  const extra =
    typeof extraFrontmatter === 'string'
      ? extraFrontmatter.split('\n').filter(Boolean)
      : Object.entries(extraFrontmatter).map(([key, value]) => `${key}: ${JSON.stringify(value)}`);
  const lines = [`name: ${name}`, `description: ${JSON.stringify(description)}`, ...extra];
  return `---\n${lines.join('\n')}\n---\n\n# ${name}\n`;
}

/** Writes files by path. A file is text, bytes, `{text, executable}`, `{base64}` or `{link}`; null deletes. */
export function writeFiles(dir, files) {
  for (const [name, file] of Object.entries(files)) {
    const path = join(dir, name);
    rmSync(path, { recursive: true, force: true });
    if (file === null) continue;
    mkdirSync(dirname(path), { recursive: true });
    if (file.link !== undefined && typeof file !== 'string') {
      symlinkSync(file.link, path);
      continue;
    }
    writeFileSync(path, file.base64 === undefined ? (file.text ?? file) : Buffer.from(file.base64, 'base64'));
    chmodSync(path, file.executable ? 0o755 : 0o644);
  }
  return dir;
}

/** Everything under `dir` but `.git`, by path: `{base64, executable}` or `{link}`, as `writeFiles` takes them. */
export function readTree(dir, prefix = '') {
  const files = {};
  for (const name of readdirSync(dir).sort()) {
    if (name === '.git') continue;
    const path = join(dir, name);
    const stats = lstatSync(path);
    if (stats.isDirectory()) Object.assign(files, readTree(path, `${prefix}${name}/`));
    else if (stats.isSymbolicLink()) files[prefix + name] = { link: readlinkSync(path) };
    else
      files[prefix + name] = { base64: readFileSync(path, 'base64'), executable: (stats.mode & 0o100) > 0 };
  }
  return files;
}

/**
 * A repository on the branch `main`, with one commit of `files`; without `files` it is empty.
 * `commit(changes)` returns the new commit's id, and `git(...args)` the command's trimmed output.
 */
export function makeRepository(files, { name = 'skills', objectFormat = 'sha1' } = {}) {
  const path = join(tempDir(), name);
  mkdirSync(path);
  const git = (...args) =>
    execFileSync('git', args, { cwd: path, env: GIT_ENV, encoding: 'utf8', stdio: 'pipe' }).trim();
  const commit = (changes) => {
    writeFiles(path, changes);
    git('add', '--all', '--force');
    git('commit', '--quiet', '--allow-empty', '--message', 'Change files');
    return git('rev-parse', 'HEAD');
  };
  git('init', '--quiet', '--template=', '--initial-branch=main', `--object-format=${objectFormat}`);
  if (files) commit(files);
  return { path, url: pathToFileURL(path).href, commit, git };
}
