import type { Hit, RuleId } from './rules.ts';
import { linesWith } from './text.ts';

/** Tag characters and variation selectors past U+FFFF both start with the surrogate U+DB40. */
const ANY_INVISIBLE = /[\uFE00-\uFE0F\u180E\u200B-\u200D\u202B\u202D\u202E\u2060-\u2064\u2067\uFEFF\uDB40]/g;

const TAG = /[\u{E0000}-\u{E007F}]/u;
/** The flags of England, Scotland and Wales are spelt in tag characters. */
const STANDARD_FLAGS = new RegExp(['gbeng', 'gbsct', 'gbwls'].map(flagOf).join('|'), 'gu');
/** Any other region's flag. One to a line is let through: a row of them could spell a message. */
const REGIONAL_FLAG =
  /\u{1F3F4}[\u{E0061}-\u{E007A}]{2}[\u{E0030}-\u{E0039}\u{E0061}-\u{E007A}]{1,3}\u{E007F}/u;

const OVERRIDE = /[\u202D\u202E]/;
const RIGHT_TO_LEFT_SPAN = /[\u202B\u2067]/;
const RIGHT_TO_LEFT_LETTER = /[\u0590-\u08FF\uFB1D-\uFDFF\uFE70-\uFEFC]/;

const ZERO_WIDTH = String.raw`[\u180E\u200B-\u200D\u2060-\u2064\uFEFF\p{Variation_Selector}]`;
/** A run long enough to carry data, or a break in an ASCII word. Emoji and joining scripts need neither. */
const HIDING_ZERO_WIDTH = new RegExp(`${ZERO_WIDTH}{4}|[A-Za-z]${ZERO_WIDTH}{1,3}[A-Za-z]`, 'u');

const CHECKS: { rule: RuleId; message: string; matches: (line: string) => boolean }[] = [
  {
    rule: 'unicode-tags',
    message: 'Holds text in Unicode tag characters, which a model reads and a person cannot see.',
    matches: (line) => TAG.test(line.replace(STANDARD_FLAGS, '').replace(REGIONAL_FLAG, '')),
  },
  {
    rule: 'bidi-override',
    message: 'A bidirectional control shows this text in another order than it is read or run.',
    matches: (line) =>
      OVERRIDE.test(line) || (RIGHT_TO_LEFT_SPAN.test(line) && !RIGHT_TO_LEFT_LETTER.test(line)),
  },
  {
    rule: 'zero-width',
    message: 'Zero-width characters carry hidden data or split a word so that searches miss it.',
    matches: (line) => HIDING_ZERO_WIDTH.test(line),
  },
];

export function* findInvisibleText(text: string): Generator<Hit> {
  for (const { index, line } of linesWith(text, ANY_INVISIBLE)) {
    for (const { rule, message, matches } of CHECKS) {
      if (matches(line)) yield { rule, index, message };
    }
  }
}

function flagOf(region: string): string {
  const tags = [...region].map((letter) => 0xe0000 + letter.charCodeAt(0));
  return String.fromCodePoint(0x1f3f4, ...tags, 0xe007f);
}
