import { formatPlatform, type Manifest, type Platform } from './manifest.ts';

const PREFIX = 'dev.criteria.adapter.';

/** The part of a manifest that annotations carry, and who signed it. */
export type AnnotatedFields = Pick<
  Manifest,
  'schema_version' | 'name' | 'version' | 'source_url' | 'sdk_protocol_version' | 'capabilities' | 'platforms'
> & { signer?: string };

/** The OCI annotations by which a host can choose an adapter without fetching adapter.yaml. */
export function annotationMap(manifest: Manifest, signer?: string): Record<string, string> {
  const { capabilities = [], platforms } = manifest;
  const values = {
    name: manifest.name,
    version: manifest.version,
    source_url: manifest.source_url,
    protocol_version: String(manifest.sdk_protocol_version),
    schema_version: String(manifest.schema_version),
    ...(capabilities.length > 0 && { capabilities: capabilities.join(',') }),
    ...(platforms.length > 0 && { platforms: platforms.map(formatPlatform).join(',') }),
    ...(signer && { signer }),
  };
  return Object.fromEntries(Object.entries(values).map(([key, value]) => [PREFIX + key, value]));
}

/** The reverse of `annotationMap`. What is missing comes back empty, for `validateManifest` to find. */
export function parseAnnotations(annotations: Readonly<Record<string, string>>): AnnotatedFields {
  const text = (key: string): string => annotations[PREFIX + key] ?? '';
  const list = (key: string): string[] => (text(key) === '' ? [] : text(key).split(','));
  const integer = (key: string): number => (/^\d+$/.test(text(key)) ? Number(text(key)) : 0);
  return {
    schema_version: integer('schema_version'),
    name: text('name'),
    version: text('version'),
    source_url: text('source_url'),
    sdk_protocol_version: integer('protocol_version'),
    platforms: list('platforms').map(parsePlatform),
    ...(text('capabilities') && { capabilities: list('capabilities') }),
    ...(text('signer') && { signer: text('signer') }),
  };
}

function parsePlatform(text: string): Platform {
  const [os = '', ...rest] = text.split('/');
  return { os, arch: rest.join('/') };
}
