import { emitManifest, inspectAdapter } from '../../../adapter-host/host.ts';
import { SCHEMA_KEYS } from '../../../formats/adapter/manifest.ts';
import { verifyManifest, type InfoSchema } from '../../../formats/adapter/verify.ts';
import { usageError, type Outcome } from '../../command.ts';
import { fields, table } from '../../terminal/table.ts';
import { indent, lines, oneLine, plural, style, symbol } from '../../terminal/text.ts';
import { loadManifest, type ManifestOptions } from './manifest.ts';

const MAX_TIMEOUT_SECONDS = 3600;

interface InspectOptions {
  timeout: string;
}

interface VerifyOptions extends InspectOptions, ManifestOptions {
  manifest?: string;
  lenient?: boolean;
}

export async function inspect(binary: string, options: InspectOptions): Promise<Outcome> {
  const info = await inspectAdapter(binary, { timeoutMs: timeoutMsOf(options) });
  const summary = fields({
    Name: info.name,
    Version: info.version,
    Description: info.description,
    Source: info.source_url,
    Protocol: info.sdk_protocol_version,
    Capabilities: info.capabilities.join(', '),
    Platforms: info.platforms.join(', '),
    Secrets: Object.keys(info.secrets).join(', '),
    Permissions: info.permissions.join(', '),
    Environments: info.compatible_environments.join(', '),
    Image: info.container_image,
  });
  return { data: info, text: lines(summary, ...SCHEMA_KEYS.map((key) => formatSchema(key, info[key]))) };
}

export async function verify(binary: string, options: VerifyOptions): Promise<Outcome> {
  const timeoutMs = timeoutMsOf(options);
  const manifest =
    options.manifest === undefined
      ? await emitManifest(binary, { timeoutMs, allowUnknownTypes: options.manifestAllowUnknownTypes })
      : await loadManifest(options.manifest, options);
  const result = verifyManifest(manifest, await inspectAdapter(binary, { timeoutMs }), options);
  const against = options.manifest ?? 'the manifest that it emits';
  const text = lines(
    ...result.divergences.map(({ message }) => `${symbol.failed} ${oneLine(message)}`),
    ...result.warnings.map(({ message }) => `${symbol.warning} ${oneLine(message)}`),
    result.ok
      ? `${symbol.ok} ${binary} (${manifest.name} ${manifest.version}) agrees with ${against}.`
      : `${binary} differs from ${against} in ${plural(result.divergences.length, 'field')}, and must not be used.`,
  );
  return { data: result, text, failed: !result.ok };
}

function timeoutMsOf({ timeout }: InspectOptions): number {
  const seconds = Number(timeout);
  if (seconds > 0 && seconds <= MAX_TIMEOUT_SECONDS) return seconds * 1000;
  throw usageError(`--timeout takes seconds, above 0 and at most ${MAX_TIMEOUT_SECONDS}, not "${timeout}".`);
}

function formatSchema(title: string, schema: InfoSchema | null): string | undefined {
  const rows = Object.entries(schema?.fields ?? {})
    .sort(([first], [second]) => first.localeCompare(second))
    .map(([name, { type, required, sensitive, default_str, description }]) => {
      const traits = [
        type,
        required && 'required',
        sensitive && 'sensitive',
        default_str && `default ${default_str}`,
      ];
      return [name, traits.filter(Boolean).join(', '), description];
    });
  return rows.length > 0 ? `\n${style.bold(title)}\n${indent(table(undefined, rows))}` : undefined;
}
