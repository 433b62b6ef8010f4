/**
 * What adapter.yaml holds, and the rules for it. The decoder, the validator, the TypeScript types and
 * the JSON Schema for editors all derive from these schemas. Keys stand in the order in which Criteria
 * checks them, which is the order in which faults are reported.
 */
import { z } from 'zod';
import { ADAPTER_FILE } from '../package/paths.ts';
import { sourceUrlFault } from './source-url.ts';
import { VERSION_PATTERN } from './version.ts';

export const MANIFEST_MAX_SCHEMA_VERSION = 1;
export const PROTOCOL_MAX_SDK_VERSION = 2;
export const FIELD_TYPES: readonly string[] = ['string', 'number', 'boolean', 'object', 'array'];
export const SCHEMA_KEYS = ['config_schema', 'input_schema', 'output_schema'] as const;

function between(min: number, max: number): z.ZodNumber {
  const error = `is not supported: the lowest is ${min} and the highest ${max}`;
  return z.int(error).min(min, error).max(max, error);
}

function matching(pattern: RegExp, rule: string): z.ZodString {
  return z.string().regex(pattern, `must be ${rule}`);
}

/** Any scalar is read as typed, so an editor should not object to `arch: 386` or `version: 1.2`. */
const MAY_LOOK_LIKE_A_NUMBER = { type: ['string', 'number'] };

const Platform = z.object({
  os: matching(/^[a-z][a-z0-9]*$/, 'lower-case letters and digits, starting with a letter'),
  arch: matching(/^[a-z0-9_]+$/, 'lower-case letters, digits and underscores').meta(MAY_LOOK_LIKE_A_NUMBER),
});
export type Platform = z.infer<typeof Platform>;

/** The validator checks it against FIELD_TYPES, since an option makes another type a warning. */
export const FieldType = z.string().min(1).meta({ enum: FIELD_TYPES });

const SchemaField = z.object({
  type: FieldType,
  required: z.boolean().optional(),
  description: z.string().optional(),
  default: z.unknown().optional(),
  sensitive: z.boolean().optional().describe('The value is kept out of logs.'),
});
export type SchemaField = z.infer<typeof SchemaField>;

const Schema = z.object({ fields: z.record(z.string(), SchemaField).optional() });
export type Schema = z.infer<typeof Schema>;

const Secret = z.object({
  name: z.string().min(1),
  description: z.string().optional(),
  required: z.boolean().optional(),
});
export type Secret = z.infer<typeof Secret>;

const ContainerImage = z.object({
  ref: z.string().optional(),
  digest: matching(
    /^(sha256:[0-9a-f]{64}|sha384:[0-9a-f]{96}|sha512:[0-9a-f]{128})?$/,
    'sha256, sha384 or sha512, a colon, and 64, 96 or 128 lower-case hex digits',
  ).optional(),
});
export type ContainerImage = z.infer<typeof ContainerImage>;

const SourceUrl = z.string().superRefine((url, context) => {
  const fault = sourceUrlFault(url);
  if (fault) context.addIssue(fault);
});

export const Manifest = z.object({
  schema_version: between(1, MANIFEST_MAX_SCHEMA_VERSION).describe("The version of this file's format."),
  name: matching(/^[a-z][a-z0-9-]*$/, 'lower-case letters, digits and hyphens, starting with a letter'),
  version: matching(
    VERSION_PATTERN,
    'a semantic version with no leading v, such as 1.4.0 or 1.4.0-rc.1',
  ).meta(MAY_LOOK_LIKE_A_NUMBER),
  description: z.string().optional(),
  source_url: SourceUrl.describe('Where the source code lives. Quoted in errors, never fetched.'),
  sdk_protocol_version: between(2, PROTOCOL_MAX_SDK_VERSION).describe('The protocol that the binary speaks.'),
  capabilities: z.array(z.string()).optional(),
  platforms: z.array(Platform).min(1).describe("Each platform that has a binary, in Go's names."),
  config_schema: Schema.optional().describe('The settings that the adapter is started with.'),
  input_schema: Schema.optional().describe('What a step passes in.'),
  output_schema: Schema.optional().describe('What a step gets back.'),
  secrets: z.array(Secret).optional(),
  permissions: z.array(z.string()).optional(),
  compatible_environments: z
    .array(
      matching(/^([a-z][a-z_]*|\*)$/, '"*", or lower-case letters and underscores, starting with a letter'),
    )
    .optional()
    .describe('Where the adapter can run. Absent or empty means anywhere.'),
  container_image: ContainerImage.optional().describe('An image that holds the same adapter.'),
});
/** A parsed adapter.yaml. An optional key that is absent or null in the file is absent here. */
export type Manifest = z.infer<typeof Manifest>;

export function formatPlatform({ os, arch }: Platform): string {
  return `${os}/${arch}`;
}

/** The JSON Schema for editors. Unknown keys are allowed, as they are in the parser. */
export function manifestJsonSchema(): object {
  return z.toJSONSchema(Manifest.meta({ title: ADAPTER_FILE }), { io: 'input', target: 'draft-7' });
}
