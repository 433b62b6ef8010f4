import { chmod, cp, mkdir, mkdtemp, readdir, rename, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { hasErrno } from './files.ts';
import { removeFolder } from './swap.ts';

export interface Recall {
  package: string;
  version: string;
  reason: string | null;
}

/**
 * Moves an installed folder or binary, local edits included, into a new folder under `quarantine`, and
 * returns that folder. It holds REASON.txt, and the copy in a state that no agent loads.
 */
export async function quarantineFolder(target: string, quarantine: string, recall: Recall): Promise<string> {
  await mkdir(quarantine, { recursive: true, mode: 0o700 });
  const label = `${recall.package}-${recall.version}-`.replace(/[^\w.+-]/g, '-').slice(-200);
  const cell = await mkdtemp(join(quarantine, label));
  const reason = `${recall.package}@${recall.version} was revoked: ${recall.reason ?? 'no reason given'}`;
  await writeFile(join(cell, 'REASON.txt'), `${reason}\nIt was installed at ${target}\n`);
  await move(target, join(cell, basename(target)));
  await disarm(cell);
  return cell;
}

async function move(from: string, to: string): Promise<void> {
  try {
    await rename(from, to);
  } catch (error) {
    if (!hasErrno(error, 'EXDEV')) throw error;
    await cp(from, to, { recursive: true, verbatimSymlinks: true });
    await removeFolder(from);
  }
}

async function disarm(folder: string): Promise<void> {
  for (const entry of await readdir(folder, { withFileTypes: true })) {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) await disarm(path);
    else if (entry.isFile()) await chmod(path, 0o600);
    if (entry.name.toLowerCase() === 'skill.md') await rename(path, `${path}.revoked`);
  }
}
