/** The flags of England, Scotland and Wales: the one honest use of tag characters. */
const FLAG = String.raw`\u{1F3F4}\u{E0067}\u{E0062}(?:\u{E0065}\u{E006E}\u{E0067}|\u{E0073}\u{E0063}\u{E0074}|\u{E0077}\u{E006C}\u{E0073})\u{E007F}`;
const TAGS = String.raw`[\u{E0020}-\u{E007E}]+`;
const CONTROL = String.raw`[\u200B\u202A-\u202E\u2060-\u2069\u{E0000}-\u{E001F}\u{E007F}]`;
const HIDDEN = new RegExp(`(${FLAG})|(${TAGS})|${CONTROL}`, 'gu');

const TAG_OFFSET = 0xe0000;

const codePointOf = (character: string): number => character.codePointAt(0) ?? 0;

/** Spells out characters that a model reads but a person can't see, or that reorder what a person sees. */
export function revealHidden(text: string): string {
  return text.replace(HIDDEN, (match, flag?: string, tags?: string) => {
    if (flag) return flag;
    if (!tags) return `⟦U+${codePointOf(match).toString(16).toUpperCase()}⟧`;
    return `⟦hidden: ${[...tags].map((tag) => String.fromCodePoint(codePointOf(tag) - TAG_OFFSET)).join('')}⟧`;
  });
}
