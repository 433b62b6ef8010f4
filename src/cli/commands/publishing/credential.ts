import { readFile } from 'node:fs/promises';
import { RegistryError } from '../../../formats/api/errors.ts';
import type { GitCredential } from '../../../formats/api/record-inputs.ts';
import { usageError } from '../../command.ts';

export interface CredentialOptions {
  credentialFile?: string;
  knownHosts?: string;
}

/** A UTF-8 file, without its BOM and with plain line ends. */
export async function readTextFile(path: string): Promise<string> {
  const text = new TextDecoder().decode(await readFile(path));
  if (/[\0\ufffd]/.test(text)) throw invalid(`${path} is not UTF-8 text.`, 'Save it as UTF-8.');
  return text.replace(/\r\n?/g, '\n');
}

/** Secrets come from files because arguments show in process lists. No message quotes the content. */
export async function readCredential(options: CredentialOptions): Promise<GitCredential | undefined> {
  const { credentialFile, knownHosts } = options;
  const secret = credentialFile === undefined ? undefined : (await readTextFile(credentialFile)).trim();
  if (secret?.includes('PRIVATE KEY-----')) {
    if (knownHosts === undefined) {
      throw usageError(
        'An SSH key needs --known-hosts, because host keys are always checked.',
        'Make the file with `ssh-keyscan HOST > known_hosts`, and compare its fingerprints with the published ones.',
      );
    }
    // OpenSSH refuses a key without its last newline.
    return { sshKey: `${secret}\n`, knownHosts: `${(await readTextFile(knownHosts)).trim()}\n` };
  }
  if (knownHosts !== undefined)
    throw usageError('--known-hosts goes with a private SSH key in --credential-file.');
  if (secret === undefined || /^\S+$/.test(secret)) return secret;
  throw invalid(
    `${credentialFile} ${secret ? 'holds neither one token nor a private SSH key' : 'is empty'}.`,
    'Put in it only the token, `user:token`, or the private key (not the .pub file).',
  );
}

function invalid(message: string, hint: string): RegistryError {
  return new RegistryError('INVALID_SETTING', message, { hint });
}
