import { isUtf8 } from 'node:buffer';
import { ADAPTER_FILE } from '../package/paths.ts';
import { ManifestError, type ManifestFault } from './faults.ts';
import { Manifest } from './manifest.ts';
import { SOURCE_LINES, validateManifest, type ValidateOptions, type Validation } from './validate.ts';
import { decodeTree } from './yaml/decode.ts';
import { readTree, YamlSyntaxError } from './yaml/tree.ts';

/** Parsing dense YAML takes about a thousand times its size in memory. */
export const MAX_MANIFEST_BYTES = 256 * 1024;

export type ManifestText = string | Uint8Array;
export type ManifestStream = AsyncIterable<ManifestText>;

/** Anything that opens a file by name, such as an OCI artifact. */
export interface Artifact {
  open(name: string): ManifestText | ManifestStream | Promise<ManifestText | ManifestStream>;
}

/**
 * Reads a manifest without checking its rules; `validateManifest` does that. Throws ManifestError for
 * malformed YAML or a value of the wrong type. A stream's own error comes through unchanged.
 */
export function parseManifest(text: ManifestText): Manifest;
export function parseManifest(stream: ManifestStream): Promise<Manifest>;
export function parseManifest(source: ManifestText | ManifestStream): Manifest | Promise<Manifest> {
  return isText(source)
    ? parseNamed(source, ADAPTER_FILE)
    : collectManifest(source).then((text) => parseNamed(text, ADAPTER_FILE));
}

export async function parseManifestFromArtifact(artifact: Artifact, name = ADAPTER_FILE): Promise<Manifest> {
  const source = await artifact.open(name);
  return parseNamed(isText(source) ? source : await collectManifest(source), name);
}

/** Parses and validates in one step, and reports the faults of both instead of throwing. */
export function checkManifest(text: ManifestText, options?: ValidateOptions): Validation {
  return examine(text, options).validation;
}

/** For those who go on only with a valid manifest. `name` says which file an error is about. */
export function parseValidManifest(text: ManifestText, name: string, options?: ValidateOptions): Manifest {
  const { manifest, validation } = examine(text, options);
  if (!manifest || !validation.valid) throw new ManifestError(name, validation.errors);
  return manifest;
}

/** Stops just past the limit, so that an endless stream is refused like any manifest that is too large. */
export async function collectManifest(stream: ManifestStream): Promise<Uint8Array> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream) {
    chunks.push(Buffer.from(chunk));
    size += Buffer.byteLength(chunk);
    if (size > MAX_MANIFEST_BYTES) break;
  }
  return Buffer.concat(chunks);
}

function isText(source: ManifestText | ManifestStream): source is ManifestText {
  return typeof source === 'string' || source instanceof Uint8Array;
}

function parseNamed(text: ManifestText, name: string): Manifest {
  const { manifest, faults } = decode(text);
  if (!manifest || faults.length > 0) throw new ManifestError(name, faults);
  return manifest;
}

function examine(
  text: ManifestText,
  options?: ValidateOptions,
): { manifest?: Manifest; validation: Validation } {
  const { manifest, faults } = decode(text);
  if (!manifest || faults.some(({ field }) => field === null)) {
    return { validation: { valid: false, errors: faults, warnings: [] } };
  }
  const rules = validateManifest(manifest, options);
  // A value of the wrong type was left empty. That it, or a key under it, is missing would be no news.
  const unread = new Set(faults.map(({ field }) => field));
  const isNews = ({ field }: ManifestFault): boolean =>
    !unread.has(field) && !unread.has(field?.replace(/\.\w+$/, '') ?? null);
  const errors = [...faults, ...rules.errors.filter(isNews)];
  return { manifest, validation: { valid: errors.length === 0, errors, warnings: rules.warnings } };
}

function decode(text: ManifestText): { manifest?: Manifest; faults: ManifestFault[] } {
  const unreadable = (message: string, line?: number) => ({
    faults: [{ field: null, value: null, message, line }],
  });
  if (Buffer.byteLength(text) > MAX_MANIFEST_BYTES) {
    return unreadable(`the manifest is larger than the limit of ${MAX_MANIFEST_BYTES} bytes`);
  }
  if (typeof text !== 'string' && !isUtf8(text)) return unreadable('the manifest must be saved as UTF-8');
  try {
    const { value, faults, lines } = decodeTree(readTree(Buffer.from(text).toString()), Manifest);
    SOURCE_LINES.set(value, lines);
    return { manifest: value, faults };
  } catch (error) {
    if (error instanceof YamlSyntaxError) return unreadable(`malformed YAML: ${error.message}`, error.line);
    if (error instanceof RangeError) return unreadable('the manifest is nested too deeply');
    throw error;
  }
}
