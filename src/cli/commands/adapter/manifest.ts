import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import { readManifestFile } from '../../../adapter-host/manifest-file.ts';
import { annotationMap } from '../../../formats/adapter/annotations.ts';
import type { ManifestFault } from '../../../formats/adapter/faults.ts';
import type { Manifest } from '../../../formats/adapter/manifest.ts';
import { checkManifest, parseValidManifest } from '../../../formats/adapter/parse.ts';
import { ADAPTER_FILE } from '../../../formats/package/paths.ts';
import type { Outcome } from '../../command.ts';
import { table } from '../../terminal/table.ts';
import { lines, oneLine, plural, symbol } from '../../terminal/text.ts';

export interface ManifestOptions {
  manifestAllowUnknownTypes?: boolean;
}

export async function validate(path: string, options: ManifestOptions): Promise<Outcome> {
  const file = await manifestFileAt(path);
  const result = checkManifest(await readManifestFile(file), {
    allowUnknownTypes: options.manifestAllowUnknownTypes,
  });
  const located = ({ line, message }: ManifestFault): string =>
    `${file}${line ? `:${line}` : ''}: ${oneLine(message)}`;
  const text = lines(
    ...result.errors.map((fault) => `${symbol.failed} ${located(fault)}`),
    ...result.warnings.map((fault) => `${symbol.warning} ${located(fault)}`),
    result.valid ? `${symbol.ok} ${file} is valid.` : `${file} has ${plural(result.errors.length, 'error')}.`,
  );
  return { data: result, text, failed: !result.valid };
}

export async function annotations(path: string, options: ManifestOptions): Promise<Outcome> {
  const map = annotationMap(await loadManifest(path, options));
  return { data: map, text: table(undefined, Object.entries(map)) };
}

export async function loadManifest(path: string, options: ManifestOptions): Promise<Manifest> {
  const file = await manifestFileAt(path);
  return parseValidManifest(await readManifestFile(file), file, {
    allowUnknownTypes: options.manifestAllowUnknownTypes,
  });
}

async function manifestFileAt(path: string): Promise<string> {
  return (await stat(path)).isDirectory() ? join(path, ADAPTER_FILE) : path;
}
