import { formatPath } from './faults.ts';
import { formatPlatform, SCHEMA_KEYS, type Manifest, type Schema, type SchemaField } from './manifest.ts';

export interface InfoField {
  type: string;
  required: boolean;
  description: string;
  default_str: string;
  sensitive: boolean;
}

export interface InfoSchema {
  fields: Record<string, InfoField>;
}

/** What a running adapter answers to `Info`. Protobuf sends what it doesn't report as empty. */
export interface AdapterInfo {
  name: string;
  version: string;
  description: string;
  capabilities: string[];
  /** Each as `os/arch`. */
  platforms: string[];
  sdk_protocol_version: string;
  source_url: string;
  config_schema: InfoSchema | null;
  input_schema: InfoSchema | null;
  output_schema: InfoSchema | null;
  /** Descriptions, by name. */
  secrets: Record<string, string>;
  permissions: string[];
  compatible_environments: string[];
  container_image: string;
}

export interface Divergence {
  field: string;
  /** Each side's value; null where that side lacks a schema field. */
  manifest: unknown;
  runtime: unknown;
  message: string;
}

export interface Verification {
  ok: boolean;
  /** Any one of these means that the binary must not be used. */
  divergences: Divergence[];
  warnings: Divergence[];
}

export interface VerifyOptions {
  /** Makes a field that the runtime leaves empty a warning. A contradiction stays fatal. */
  lenient?: boolean;
}

type Pair = [field: string, manifest: unknown, runtime: unknown];

const RUNTIME_TYPES = new Map([
  ['bool', 'boolean'],
  ['list_string', 'array'],
]);

/** Compares an adapter's two descriptions of itself. Prose, links, permissions and defaults may differ. */
export function verifyManifest(
  manifest: Manifest,
  info: Partial<AdapterInfo>,
  { lenient = false }: VerifyOptions = {},
): Verification {
  const divergences: Divergence[] = [];
  const warnings: Divergence[] = [];
  for (const { reported, pairs } of comparisons(manifest, info)) {
    for (const [field, declared, runtime] of pairs) {
      if (JSON.stringify(declared) === JSON.stringify(runtime)) continue;
      const said = reported ? `reports ${quote(runtime)}` : `leaves it empty (${quote(runtime)})`;
      const message = `${field}: the manifest says ${quote(declared)}, but the binary ${said}. Source: ${manifest.source_url}`;
      (lenient && !reported ? warnings : divergences).push({ field, manifest: declared, runtime, message });
    }
  }
  return { ok: divergences.length === 0, divergences, warnings };
}

function comparisons(manifest: Manifest, info: Partial<AdapterInfo>): { reported: boolean; pairs: Pair[] }[] {
  const texts = (field: string, declared: string, runtime = '') => ({
    reported: runtime !== '',
    pairs: [[field, declared, runtime]] satisfies Pair[],
  });
  const sets = (field: string, declared: string[] = [], runtime: string[] = [], ifEmpty: string[] = []) => ({
    reported: runtime.length > 0,
    pairs: [[field, asSet(declared, ifEmpty), asSet(runtime, ifEmpty)]] satisfies Pair[],
  });
  const secretNames = manifest.secrets?.map(({ name }) => name);
  return [
    texts('name', manifest.name, info.name),
    texts('version', manifest.version, info.version),
    texts('sdk_protocol_version', String(manifest.sdk_protocol_version), info.sdk_protocol_version),
    sets('capabilities', manifest.capabilities, info.capabilities),
    sets('platforms', manifest.platforms.map(formatPlatform), info.platforms),
    ...SCHEMA_KEYS.map((key) => ({
      reported: contractsOf(info[key]).size > 0,
      pairs: schemaPairs(key, contractsOf(manifest[key]), contractsOf(info[key])),
    })),
    sets('secrets', secretNames, Object.keys(info.secrets ?? {})),
    sets('compatible_environments', manifest.compatible_environments, info.compatible_environments, ['*']),
  ];
}

function asSet(items: string[], ifEmpty: string[]): string[] {
  return items.length === 0 ? ifEmpty : [...new Set(items)].sort();
}

/** The part of a schema field that a workflow relies on. */
type Contract = Required<Pick<SchemaField, 'type' | 'required' | 'sensitive'>>;

function contractsOf(schema: Schema | null | undefined): Map<string, Contract> {
  return new Map(
    Object.entries(schema?.fields ?? {}).map(([name, { type, required = false, sensitive = false }]) => [
      name,
      { type: RUNTIME_TYPES.get(type) ?? type, required, sensitive },
    ]),
  );
}

function schemaPairs(key: string, declared: Map<string, Contract>, runtime: Map<string, Contract>): Pair[] {
  return asSet([...declared.keys(), ...runtime.keys()], []).flatMap((name): Pair[] => {
    const [ours, theirs] = [declared.get(name), runtime.get(name)];
    if (!ours || !theirs) return [[formatPath([key, 'fields', name]), ours ?? null, theirs ?? null]];
    return (['type', 'required', 'sensitive'] as const).map((part) => [
      formatPath([key, 'fields', name, part]),
      ours[part],
      theirs[part],
    ]);
  });
}

function quote(value: unknown): string {
  return value === null ? 'no such field' : JSON.stringify(value);
}
