import canonicalize from 'canonicalize';

/** RFC 8785 canonical JSON, as UTF-8: what manifests are stored as, and what is hashed and signed. */
export function canonicalJson(value: object): Buffer {
  return Buffer.from(canonicalize(value) ?? '');
}
