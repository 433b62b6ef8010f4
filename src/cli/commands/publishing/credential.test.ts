import { join } from 'node:path';
import { expect, test } from 'vitest';
import { writeFiles } from '../../../../test/support/git.ts';
import { tempDir } from '../../../../test/support/temp.ts';
import { readCredential } from './credential.ts';

const fileWith = (content) => join(writeFiles(tempDir(), { file: content }), 'file');
const KEY = ['-----BEGIN OPENSSH PRIVATE KEY-----', 'AAAA', '-----END OPENSSH PRIVATE KEY-----'];

test.each(['me:secret', 'me:secret\n', '\ufeffme:secret\r\n', '\n  me:secret \n\n'])(
  '%j is one token',
  (text) => {
    expect(readCredential({ credentialFile: fileWith(text) })).toBe('me:secret');
  },
);

test('a key saved on Windows reaches ssh as it needs it', () => {
  const options = {
    credentialFile: fileWith(`\ufeff${KEY.join('\r\n')}`),
    knownHosts: fileWith('host ssh-ed25519 AAAA\r\n'),
  };
  expect(readCredential(options)).toEqual({
    sshKey: `${KEY.join('\n')}\n`,
    knownHosts: 'host ssh-ed25519 AAAA\n',
  });
});

test.each([
  ['an empty file', '\n', /is empty/],
  ['a public key', 'ssh-ed25519 secret me@host\n', /neither one token/],
  ['UTF-16', Buffer.from('\ufeffsecret', 'utf16le'), /not UTF-8/],
  ['a key without its hosts', KEY.join('\n'), /--known-hosts/],
])('%s is refused by name, without being quoted', (_, content, message) => {
  const read = () => readCredential({ credentialFile: fileWith(content) });
  expect(read).toThrow(message);
  expect(read).not.toThrow('secret');
});
