const MAX_DERIVED_SLUG_LENGTH = 64;

/** Lower-case letters, digits and inner hyphens. Empty when the text has no Latin letter or digit. */
export function slugify(text: string): string {
  return text
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, '-')
    .replace(/^-/, '')
    .slice(0, MAX_DERIVED_SLUG_LENGTH)
    .replace(/-$/, '');
}
