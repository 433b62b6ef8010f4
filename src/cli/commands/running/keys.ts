import { generateKeyPairSync } from 'node:crypto';
import { fingerprintOf } from '../../../formats/signing.ts';
import type { Outcome } from '../../command.ts';

export function generate(): Outcome {
  const { privateKey, publicKey } = generateKeyPairSync('ed25519', {
    privateKeyEncoding: { type: 'pkcs8', format: 'pem' },
    publicKeyEncoding: { type: 'spki', format: 'pem' },
  });
  const settings = {
    SKILL_REGISTRY_SIGNING_KEY_ID: fingerprintOf(publicKey),
    SKILL_REGISTRY_SIGNING_PUBLIC_KEY: publicKey,
    SKILL_REGISTRY_SIGNING_PRIVATE_KEY: privateKey,
  };
  // One line each, as shells, env files and Compose all read it. The server takes `\n` for a line break.
  const text = Object.entries(settings).map(([name, value]) => `${name}=${JSON.stringify(value)}`);
  return { data: settings, text: text.join('\n') };
}
