/** What a host does with an adapter binary. Each function leaves nothing running, however it ends. */
import type { Manifest } from '../formats/adapter/manifest.ts';
import { MAX_MANIFEST_BYTES, parseValidManifest } from '../formats/adapter/parse.ts';
import type { ValidateOptions } from '../formats/adapter/validate.ts';
import {
  verifyManifest,
  type AdapterInfo,
  type Divergence,
  type VerifyOptions,
} from '../formats/adapter/verify.ts';
import { RegistryError } from '../formats/api/errors.ts';
import { HANDSHAKE_VARIABLES, readHandshake } from './handshake.ts';
import { AdapterProcess } from './process.ts';

export interface LaunchOptions {
  /** How long the binary may take to start, and again to answer. 30 s by default. */
  timeoutMs?: number;
}

const DEFAULT_TIMEOUT_MS = 30_000;
const SHUTDOWN_GRACE_MS = 2_000;

/** Starts the binary and returns its answer to `Info`. Throws ADAPTER_LAUNCH_FAILED. */
export async function inspectAdapter(
  binary: string,
  { timeoutMs = DEFAULT_TIMEOUT_MS }: LaunchOptions = {},
): Promise<AdapterInfo> {
  const { Connection } = await import('./connection.ts');
  const adapter = new AdapterProcess(binary, [], HANDSHAKE_VARIABLES);
  let connection: InstanceType<typeof Connection> | undefined;
  try {
    connection = new Connection(
      await adapter.within(timeoutMs, 'print its handshake', readHandshake(adapter)),
    );
    const answer = connection.info().catch((error: Error) => explainFailedCall(adapter, error));
    return await adapter.within(timeoutMs, 'answer Info', answer);
  } finally {
    await connection?.shutDown();
    await adapter.kill(connection ? SHUTDOWN_GRACE_MS : 0);
  }
}

/** A crash first shows as a dropped connection. How the binary ended says more. */
async function explainFailedCall(adapter: AdapterProcess, error: Error): Promise<never> {
  const ending = await adapter.endingWithin(500);
  throw adapter.failure(
    ending
      ? `${ending} before it answered Info`
      : `did not answer Info: ${error.message.replace(/\.? Resolution note: $/, '')}`,
  );
}

/** Runs the binary with `--emit-manifest`, and returns the manifest that it prints if that is valid. */
export async function emitManifest(
  binary: string,
  options: LaunchOptions & ValidateOptions = {},
): Promise<Manifest> {
  const adapter = new AdapterProcess(binary, ['--emit-manifest']);
  try {
    const printing = adapter.output((_, size) => size > MAX_MANIFEST_BYTES);
    const output = await adapter.within(
      options.timeoutMs ?? DEFAULT_TIMEOUT_MS,
      'finish --emit-manifest',
      printing,
    );
    if (output.length <= MAX_MANIFEST_BYTES && !adapter.succeeded) {
      const ending = await adapter.ended;
      throw adapter.failure(adapter.started ? `${ending} when run with --emit-manifest` : ending);
    }
    return parseValidManifest(output, `The manifest that ${binary} emits`, options);
  } finally {
    await adapter.kill();
  }
}

/** Starts the binary, calls `Info` and compares it with the manifest. Throws ADAPTER_DIVERGED if they differ. */
export async function verifyAdapter(
  binary: string,
  manifest: Manifest,
  options: LaunchOptions & VerifyOptions = {},
): Promise<{ info: AdapterInfo; warnings: Divergence[] }> {
  const info = await inspectAdapter(binary, options);
  const { ok, divergences, warnings } = verifyManifest(manifest, info, options);
  if (ok) return { info, warnings };
  const details = divergences.map(({ message }) => `\n  ${message}`).join('');
  throw new RegistryError(
    'ADAPTER_DIVERGED',
    `The binary of ${manifest.name} disagrees with its manifest:${details}`,
    {
      hint: 'Do not use it. Its author has to publish a binary and a manifest that agree.',
      cause: divergences,
    },
  );
}
