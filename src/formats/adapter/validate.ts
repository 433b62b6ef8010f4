import { z } from 'zod';
import { formatPath, type FieldPath, type ManifestFault } from './faults.ts';
import { FIELD_TYPES, FieldType, Manifest } from './manifest.ts';

export interface ValidateOptions {
  /** Makes a schema field of an unknown type a warning. An empty type stays an error. */
  allowUnknownTypes?: boolean;
}

export interface Validation {
  valid: boolean;
  /** In the order in which Criteria checks: the first is the one that it would report. */
  errors: ManifestFault[];
  warnings: ManifestFault[];
}

/** Where each field of a parsed manifest stood. Kept aside, so that a manifest stays plain data. */
export const SOURCE_LINES = new WeakMap<Manifest, Map<string, number>>();

/** Checks every rule. Faults in a manifest that came from one of the parsers carry their line. */
export function validateManifest(manifest: Manifest, options: ValidateOptions = {}): Validation {
  const errors: ManifestFault[] = [];
  const warnings: ManifestFault[] = [];
  for (const { shape, value, path } of valuesOf(Manifest, manifest, [])) {
    const complaint = shape.safeParse(value).error?.issues[0]?.message;
    if (complaint) errors.push(faultAt(manifest, path, value, complaint));
    else if (shape === FieldType && !FIELD_TYPES.includes(value as string)) {
      const fault = faultAt(manifest, path, value, `is not one of ${FIELD_TYPES.join(', ')}`);
      (options.allowUnknownTypes ? warnings : errors).push(fault);
    }
  }
  return { valid: errors.length === 0, errors, warnings };
}

interface Located {
  shape: z.ZodType;
  value: unknown;
  path: FieldPath;
}

/** Pairs each innermost value with its rule. One `parse` of the whole would skip a field named `__proto__`. */
function* valuesOf(shape: z.core.$ZodType, value: unknown, path: FieldPath): Generator<Located> {
  if (shape instanceof z.ZodOptional) {
    if (value !== undefined && value !== null) yield* valuesOf(shape.unwrap(), value, path);
  } else if (shape instanceof z.ZodObject && isMapping(value)) {
    for (const [key, field] of Object.entries<z.ZodType>(shape.shape))
      yield* valuesOf(field, value[key], [...path, key]);
  } else if (shape instanceof z.ZodRecord && isMapping(value)) {
    for (const [key, entry] of Object.entries(value)) yield* valuesOf(shape.valueType, entry, [...path, key]);
  } else if (shape instanceof z.ZodArray && Array.isArray(value) && value.length > 0) {
    for (const [index, item] of value.entries()) yield* valuesOf(shape.element, item, [...path, index]);
  } else {
    yield { shape: shape as z.ZodType, value, path };
  }
}

function isMapping(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function faultAt(manifest: Manifest, path: FieldPath, value: unknown, complaint: string): ManifestFault {
  const field = formatPath(path);
  const lines = SOURCE_LINES.get(manifest);
  const ownLine = lines?.get(field);
  const line = ownLine ?? lines?.get(formatPath(path.slice(0, -1)));
  const missing = isEmpty(value) || (value === 0 && lines !== undefined && ownLine === undefined);
  const emptiness =
    typeof path.at(-1) === 'number' || Array.isArray(value) ? 'must not be empty' : 'is required';
  const message = missing ? `${field} ${emptiness}` : `${field} ${quote(value)} ${complaint}`;
  return { field, value: value ?? null, message, ...(line !== undefined && { line }) };
}

function isEmpty(value: unknown): boolean {
  return (
    value === undefined || value === null || value === '' || (Array.isArray(value) && value.length === 0)
  );
}

/** As written, backslashes and all, unless it holds a character that would not show. */
function quote(value: unknown): string {
  return typeof value === 'string' && !/\p{Cc}/u.test(value) ? `"${value}"` : JSON.stringify(value);
}
