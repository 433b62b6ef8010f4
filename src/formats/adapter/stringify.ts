import { Document, visit } from 'yaml';
import type { Manifest } from './manifest.ts';
import { asBoolean, resolvePlain } from './yaml/scalars.ts';

/** Characters that JSON leaves as they are, and Criteria's YAML reader refuses or takes for a line break. */
const NEEDS_ESCAPE = /[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g;

/** YAML that this parser, and Criteria's, read back as the same manifest. */
export function stringifyManifest(manifest: Manifest): string {
  const document = new Document(manifest, { aliasDuplicateObjects: false });
  visit(document, {
    Scalar(_, scalar) {
      if (typeof scalar.value === 'string' && !staysText(scalar.value)) scalar.type = 'QUOTE_DOUBLE';
    },
  });
  return document
    .toString({ lineWidth: 0, doubleQuotedAsJSON: true, singleQuote: false })
    .replace(NEEDS_ESCAPE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/** Whether every YAML version reads it as this text when it has no quotes. */
function staysText(text: string): boolean {
  return (
    /^(\p{L}|\d+\.\d+\.)[\p{L}\p{N} -~]*$/u.test(text) &&
    resolvePlain(text) === text &&
    asBoolean(text) === undefined
  );
}
