import { beforeAll, expect, test } from 'vitest';
import { startRegistryWithSso } from './support/oidc.ts';

const accounts = {
  author: { groups: ['platform', 'unmapped'] },
  leaver: { groups: ['platform'] },
  impostor: { preferred_username: 'admin' },
};
let registry;

beforeAll(async () => {
  registry = await startRegistryWithSso({
    accounts,
    grants: { platform: ['manage:acme'], '*': ['read:docs'] },
  });
});

/** Follows the redirects as a browser would, and returns where they end and the session's cookie. */
async function signIn(account, { next = '/acme', tamper = (url) => url } = {}) {
  const jar = new Map();
  let url = new URL(`/-/sso/start?${new URLSearchParams({ next })}`, registry.url);
  for (;;) {
    const form = url.pathname.startsWith('/interaction/') && { method: 'POST', body: `login=${account}` };
    const cookie = [...jar].map((pair) => pair.join('=')).join('; ');
    const response = await fetch(tamper(url), { redirect: 'manual', headers: { cookie }, ...form });
    for (const line of response.headers.getSetCookie()) jar.set(...line.split(';')[0].split(/=(.*)/, 2));
    if (!response.headers.has('location')) break;
    url = new URL(response.headers.get('location'), url);
  }
  const headers = { cookie: `skillreg_session=${jar.get('skillreg_session')}`, 'x-requested-with': 'test' };
  return { url, headers, user: (await registry.http('/api/session:get', { headers })).data.user };
}

test('a user is created at first sign-in, with the permissions of their groups', async () => {
  const { url, user } = await signIn('author');
  expect(url.href).toBe(`${registry.url}/acme`);
  expect(user).toMatchObject({ name: 'author', singleSignOn: true });
  expect(user.grants).toEqual([
    { permission: 'read', namespace: 'docs' },
    { permission: 'manage', namespace: 'acme' },
  ]);
  expect((await signIn('author')).user.id).toBe(user.id);
});

test('their own tokens expire, and follow their groups at the next sign-in', async () => {
  const { headers } = await signIn('leaver');
  const { data } = await registry.http('/api/tokens:create', {
    headers,
    body: { expiresAt: '2999-01-01T00:00:00Z' },
  });
  expect(Math.round((Date.parse(data.expiresAt) - Date.parse(data.createdAt)) / 86_400_000)).toBe(30);

  accounts.leaver.groups = [];
  await signIn('leaver');
  expect((await registry.client(data.token).session('get')).user.grants).toEqual([
    { permission: 'read', namespace: 'docs' },
  ]);
});

test("a provider's user name never takes over a local user", async () => {
  const { user } = await signIn('impostor');
  expect(user).toMatchObject({ name: 'admin-2', grants: [{ permission: 'read', namespace: 'docs' }] });
});

test('a refusal, or an answer to another attempt, leads back to the sign-in page with no session', async () => {
  const otherState = (url) =>
    url.pathname === '/-/sso/callback' ? url.href.replace(/state=[^&]+/, 'state=other') : url;
  for (const { url, user } of [await signIn('stranger'), await signIn('author', { tamper: otherState })]) {
    expect([url.pathname, url.searchParams.has('error'), user]).toEqual(['/-/sign-in', true, null]);
  }
});

test.each(['//127.0.0.1:1/', '/\\127.0.0.1:1/', 'http://127.0.0.1:1/'])(
  'next=%s does not lead off the registry',
  async (next) => {
    expect((await signIn('author', { next })).url.href).toBe(`${registry.url}/`);
  },
);
