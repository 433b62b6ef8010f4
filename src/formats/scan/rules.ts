import type { Finding } from '../api/shapes.ts';

/** Each rule's severity. Stored findings and waivers name these ids, so an id never changes. */
export const SCAN_RULES = {
  credential: 'block',
  'private-key': 'block',
  'unicode-tags': 'block',
  'bidi-override': 'block',
  'download-to-shell': 'warn',
  'decode-and-run': 'warn',
  'credential-file': 'warn',
  'ignore-instructions': 'warn',
  'hide-from-user': 'warn',
  'comment-instructions': 'warn',
  'zero-width': 'warn',
  'executable-binary': 'warn',
  'copied-link': 'warn',
} as const satisfies Record<string, Finding['severity']>;

export type RuleId = keyof typeof SCAN_RULES;

/** A place where a rule matched. `index` counts from the start of the text; `message` never quotes it. */
export interface Hit {
  rule: RuleId;
  index: number;
  message: string;
}
