import { RegistryError } from '../formats/api/errors.ts';

const LOOPBACK = /^(?:localhost|127\.[\d.]+|\[::1\])(?:[:/]|$)/i;

/** The one spelling of a registry's address, under which its token, keys and packages are recorded. */
export function normalizeRegistryUrl(text: string): string {
  const typed = text.trim();
  const full = typed.includes('://') ? typed : `${LOOPBACK.test(typed) ? 'http' : 'https'}://${typed}`;
  const url = URL.canParse(full) ? new URL(full) : undefined;
  if (url?.username || url?.password) {
    throw new RegistryError('USAGE', "A registry's address can't hold a user name or password.", {
      hint: 'Give the token to `skillreg login`, or in SKILL_REGISTRY_TOKEN.',
    });
  }
  if (!url || !['http:', 'https:'].includes(url.protocol)) {
    throw new RegistryError('USAGE', `"${typed}" is not a registry's address.`, {
      hint: 'It looks like https://skills.example.org or http://127.0.0.1:7400.',
    });
  }
  return [url.origin, ...url.pathname.split('/').filter(Boolean)].join('/');
}
