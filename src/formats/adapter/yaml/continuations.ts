/**
 * YAML wants the further lines of a `[…]`, a `{…}` or a quoted text indented. Criteria's reader doesn't,
 * and people write such files. Indentation means nothing there, so we add it; no line number changes.
 */
import { tokensOf, type Token } from './tokens.ts';

/** Each repair reads the text again. Past these, the parser's own error stands. */
const MAX_REPAIRS = 50;
const MAX_INDENT = 40;

const CLOSED_QUOTE = /^("([^"\\]|\\.)*"|'([^']|'')*')$/s;

export function indentContinuations(source: string): string {
  let text = source;
  let repairedOffset = -1;
  for (let repairs = 0; repairs < MAX_REPAIRS; repairs++) {
    const opener = firstCutShort(text);
    const length = opener && lengthOfValue(text.slice(opener.offset));
    if (!opener || !length || opener.offset === repairedOffset) break;
    const { offset, column } = opener;
    // A line that starts with a tab stays as it is, since Criteria may refuse it.
    const indented = text
      .slice(offset, offset + length)
      .replace(/\n(?! *\t)/g, `\n${' '.repeat(Math.min(column + 1, MAX_INDENT))}`);
    text = text.slice(0, offset) + indented + text.slice(offset + length);
    repairedOffset = offset;
  }
  return text;
}

/** The start of the first value that the lexer gives up on. */
function firstCutShort(text: string): Token | undefined {
  let opener: Token | undefined;
  let depthBefore = 0;
  for (const token of tokensOf(text)) {
    if (depthBefore === 0) opener = token;
    if (isCutShort(token)) return opener;
    depthBefore = depthAfter(token);
  }
  return undefined;
}

/** At the very start of a document, a value needs no indentation, so there the lexer finds its true end. */
function lengthOfValue(text: string): number | undefined {
  for (const token of tokensOf(text)) {
    if (isCutShort(token)) break;
    if (depthAfter(token) === 0) return token.offset + token.source.length;
  }
  return undefined;
}

function isCutShort({ type, source }: Token): boolean {
  const isQuoted = type === 'double-quoted-scalar' || type === 'single-quoted-scalar';
  return type === 'flow-error-end' || (isQuoted && !CLOSED_QUOTE.test(source));
}

function depthAfter({ type, flowDepth }: Token): number {
  return type === 'flow-map-end' || type === 'flow-seq-end' ? flowDepth - 1 : flowDepth;
}
