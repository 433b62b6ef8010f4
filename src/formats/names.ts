const NAME = /^[a-z0-9](?:[a-z0-9-]*[a-z0-9])?$/;

export const MAX_NAMESPACE_LENGTH = 80;
export const MAX_SLUG_LENGTH = 120;
export const MAX_CHANNEL_LENGTH = 20;
export const DEFAULT_CHANNEL = 'stable';

/** First path segments that the server answers itself. */
export const RESERVED_NAMESPACES: readonly string[] = ['api', 'v2', 'healthz', 'readyz', 'metrics'];

export interface PackageName {
  namespace: string;
  slug: string;
}

/** Lower-case letters, digits and inner hyphens: the form of namespaces, slugs and channels. */
export function isName(text: string, maxLength: number): boolean {
  return text.length <= maxLength && NAME.test(text);
}

export function parsePackageName(text: string): PackageName | undefined {
  const [namespace = '', slug = '', ...rest] = text.split('/');
  const valid = rest.length === 0 && isName(namespace, MAX_NAMESPACE_LENGTH) && isName(slug, MAX_SLUG_LENGTH);
  return valid ? { namespace, slug } : undefined;
}

export function formatPackageName({ namespace, slug }: PackageName): string {
  return `${namespace}/${slug}`;
}

/** Splits `acme/pdf@1.2.0` at its `@`. What follows is a version or a range, unchecked. */
export function splitReference(reference: string): { name: string; version: string | undefined } {
  const at = reference.indexOf('@');
  return at < 0
    ? { name: reference, version: undefined }
    : { name: reference.slice(0, at), version: reference.slice(at + 1) };
}
