import { afterEach, expect, it, vi } from 'vitest';
import { runGit } from './process.ts';

const runShell = (script, options) =>
  runGit({ args: ['script'], config: { 'alias.script': `!${script}` } }, { timeoutMs: 60_000, ...options });

afterEach(() => vi.unstubAllEnvs());

it('ends a command that takes too long, with the processes that it started', async () => {
  // The result comes only when every process that holds the error output has gone.
  const { outcome } = await runShell('sleep 1000 & sleep 1000', { timeoutMs: 200 });
  expect(outcome).toBe('timed-out');
});

it('ends a command that says too much', async () => {
  expect((await runShell('yes', { maxOutputBytes: 1_000 })).outcome).toBe('cut-short');
});

it("passes on proxy and CA settings, and nothing else of the server's", async () => {
  const kept = { HTTPS_PROXY: 'a-proxy', no_proxy: 'a-host', GIT_SSL_CAINFO: 'a-file' };
  const dropped = [
    'SSH_AUTH_SOCK',
    'GIT_ASKPASS',
    'GIT_SSL_NO_VERIFY',
    'GIT_TRACE',
    'HOME',
    'SKILL_REGISTRY_ADMIN_TOKEN',
  ];
  for (const [name, value] of Object.entries(kept)) vi.stubEnv(name, value);
  for (const name of dropped) vi.stubEnv(name, 'must-not-pass');
  const environment = (await runShell('env')).stdout.toString();
  for (const [name, value] of Object.entries(kept)) expect(environment).toContain(`${name}=${value}`);
  expect(environment).not.toContain('must-not-pass');
});

it('says so when git is not installed', async () => {
  vi.stubEnv('PATH', '/nonexistent');
  await expect(runShell('true')).rejects.toThrow('could not start git');
});
