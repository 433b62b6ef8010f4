// Checked by hand, since loading a schema library would double the time that `list` and `audit` take.
import { isDigest, type Digest } from '../formats/digest.ts';
import { isName, MAX_CHANNEL_LENGTH } from '../formats/names.ts';

/** What a registry states about one version, and what its bytes must agree with. */
export interface Release {
  version: string;
  channel: string;
  runtime: string;
  entrypoint: string;
  artifactDigest: Digest;
  manifestDigest: Digest;
  signature?: string;
  signatureKeyId?: string;
}

export interface SigningKey {
  id: string;
  /** SPKI, in base64: a PEM without its first and last line. */
  publicKey: string;
}

export function isExactVersion(text: string): boolean {
  return text.length <= 64 && /^\d+\.\d+\.\d+(?:-[\dA-Za-z.-]+)?(?:\+[\dA-Za-z.-]+)?$/.test(text);
}

export function isAdapter({ runtime }: Pick<Release, 'runtime'>): boolean {
  return runtime === 'adapter';
}

/** Reads the fields of a registry's answer or a lockfile's entry. `invalid` makes the error for a bad one. */
export function readRelease(fields: Record<string, unknown>, invalid: (field: string) => Error): Release {
  const text = (field: string, isValid: (value: string) => boolean = Boolean): string => {
    const value = fields[field];
    if (typeof value !== 'string' || !isValid(value)) throw invalid(field);
    return value;
  };
  const optional = (field: string): string | undefined =>
    (fields[field] ?? null) === null ? undefined : text(field);
  return {
    version: text('version', isExactVersion),
    channel: text('channel', (channel) => isName(channel, MAX_CHANNEL_LENGTH)),
    runtime: text('runtime'),
    entrypoint: text('entrypoint'),
    artifactDigest: text('artifactDigest', isDigest) as Digest,
    manifestDigest: text('manifestDigest', isDigest) as Digest,
    signature: optional('signature'),
    signatureKeyId: optional('signatureKeyId'),
  };
}
