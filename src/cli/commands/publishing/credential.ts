import { RegistryError } from '../../../formats/api/errors.ts';
import type { GitCredential } from '../../../formats/api/record-inputs.ts';
import { usageError } from '../../command.ts';
import { readTextFile } from './local/text-file.ts';

export interface CredentialOptions {
  credentialFile?: string;
  knownHosts?: string;
}

/** Secrets come from files because arguments show in process lists. No message quotes the content. */
export function readCredential(options: CredentialOptions): GitCredential | undefined {
  const { credentialFile, knownHosts } = options;
  const secret = credentialFile === undefined ? undefined : readTextFile(credentialFile).trim();
  if (secret?.includes('PRIVATE KEY-----')) {
    if (knownHosts === undefined) {
      throw usageError(
        'An SSH key needs --known-hosts, because host keys are always checked.',
        'Make the file with `ssh-keyscan HOST > known_hosts`, and compare its fingerprints with the published ones.',
      );
    }
    // OpenSSH refuses a key without its last newline.
    return { sshKey: `${secret}\n`, knownHosts: `${readTextFile(knownHosts).trim()}\n` };
  }
  if (knownHosts !== undefined)
    throw usageError('--known-hosts goes with a private SSH key in --credential-file.');
  if (secret === undefined || /^\S+$/.test(secret)) return secret;
  throw new RegistryError(
    'INVALID_SETTING',
    `${credentialFile} ${secret ? 'holds neither one token nor a private SSH key' : 'is empty'}.`,
    { hint: 'Put in it only the token, `user:token`, or the private key (not the .pub file).' },
  );
}
