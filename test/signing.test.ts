import { verify } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { parseEnv } from 'node:util';
import { expect, test } from 'vitest';
import { runCli } from './support/cli.ts';
import { skillMd } from './support/git.ts';
import { startRegistry } from './support/registry.ts';

/** The settings that `keys generate` prints, read as an env file. */
async function generateKeys() {
  const printed = parseEnv((await runCli(['keys', 'generate'])).stdout);
  return Object.fromEntries(
    Object.entries(printed).map(([name, value]) => [name.replace('SKILL_REGISTRY_', ''), value]),
  );
}

test('a version is signed over its name, number and digests, and still verifies after a rotation', async () => {
  const [old, current] = [await generateKeys(), await generateKeys()];
  const registry = await startRegistry({ settings: old });
  await registry.publish({ 'SKILL.md': skillMd('pdf') });
  const { artifactDigest, manifestDigest, registrySignature, signatureKeyId } =
    await registry.version('acme/pdf@1.0.0');
  const signed = Buffer.from(
    JSON.stringify({ artifactDigest, manifestDigest, packageName: 'acme/pdf', version: '1.0.0' }),
  );
  expect(signatureKeyId).toBe(old.SIGNING_KEY_ID);
  expect(verify(null, signed, old.SIGNING_PUBLIC_KEY, Buffer.from(registrySignature, 'base64'))).toBe(true);

  await registry.restart({ ...current, SIGNING_PUBLIC_KEY: undefined, SIGNING_KEY_ID: undefined });
  await expect(registry.act('verify', 'acme/pdf@1.0.0')).rejects.toMatchObject({ code: 'SIGNATURE_INVALID' });

  await registry.restart({
    SIGNING_PUBLIC_KEYS: JSON.stringify({ [old.SIGNING_KEY_ID]: old.SIGNING_PUBLIC_KEY }),
  });
  expect(await registry.act('verify', 'acme/pdf@1.0.0')).toMatchObject({
    artifactDigest,
    signatureVerified: true,
  });
  expect(await registry.anonymous.metadata()).toMatchObject({
    signingKeyId: current.SIGNING_KEY_ID,
    signingPublicKey: current.SIGNING_PUBLIC_KEY,
    signingKeys: {
      [old.SIGNING_KEY_ID]: old.SIGNING_PUBLIC_KEY,
      [current.SIGNING_KEY_ID]: current.SIGNING_PUBLIC_KEY,
    },
  });
});

test('a key pair that does not match stops start-up', async () => {
  const settings = {
    ...(await generateKeys()),
    SIGNING_PUBLIC_KEY: (await generateKeys()).SIGNING_PUBLIC_KEY,
  };
  await expect(startRegistry({ settings })).rejects.toThrow(
    'SKILL_REGISTRY_SIGNING_PUBLIC_KEY does not belong',
  );
});

test('verify tells an unsigned version, and bytes that no longer match', async () => {
  const registry = await startRegistry();
  await registry.publish({ 'SKILL.md': skillMd('pdf') });
  expect((await registry.act('verify', 'acme/pdf@1.0.0')).signatureVerified).toBe(false);
  writeFileSync(registry.blobFiles()[0], 'other bytes');
  await expect(registry.act('verify', 'acme/pdf@1.0.0')).rejects.toMatchObject({
    code: 'ARTIFACT_DIGEST_MISMATCH',
  });
});
