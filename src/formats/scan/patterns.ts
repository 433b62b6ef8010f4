import type { Hit, RuleId } from './rules.ts';
import { matchesOf, matchFrom } from './text.ts';

/**
 * Something to look for: `first`, and `then` after it. Joining the two with `.*` would take quadratic time
 * on a line that repeats `first`.
 */
export interface Pattern {
  first: RegExp;
  then?: RegExp;
  /** How many characters may lie between the two. Without it, `then` must be in the same command. */
  within?: number;
  /** Excuses a match by the text just before it. */
  unlessAfter?: RegExp;
}

export interface PatternRule {
  rule: RuleId;
  message: string;
  /** Matches wherever a pattern could. One quick pass with it spares most files all the others. */
  gate: RegExp;
  patterns: Pattern[];
}

/** A line end, unless the line asks to be continued. A row of a Markdown table only seems to. */
const END_OF_COMMAND = /\n(?<![\\|^] {0,8}\n| `\n)|\|\n {0,8}\|/g;
const LOOK_BACK = 80;

/** A global pattern that ignores case, written as a raw template so that it can be built from parts. */
export function pattern(source: TemplateStringsArray, ...parts: string[]): RegExp {
  return new RegExp(String.raw(source, ...parts), 'gi');
}

export function oneOf(...alternatives: string[]): string {
  return `(?:${alternatives.join('|')})`;
}

export function* findPatterns(text: string, { rule, message, gate, patterns }: PatternRule): Generator<Hit> {
  if (!matchFrom(text, gate, 0)) return;
  for (const each of patterns) {
    for (const index of indexesOf(text, each)) yield { rule, index, message };
  }
}

function* indexesOf(text: string, { first, then, within, unlessAfter }: Pattern): Generator<number> {
  const nextThen = then && seeker(text, then);
  const nextEnd = seeker(text, END_OF_COMMAND);
  for (const { index, 0: matched } of matchesOf(text, first)) {
    const end = index + matched.length;
    if (nextThen) {
      const found = nextThen(end);
      if (found === Infinity) return;
      if (found > (within === undefined ? nextEnd(end) : end + within)) continue;
    }
    if (!unlessAfter?.test(text.slice(Math.max(0, index - LOOK_BACK), index))) yield index;
  }
}

/** Finds the next match from rising positions, and remembers it so that no text is searched twice. */
function seeker(text: string, sought: RegExp): (from: number) => number {
  let found = -1;
  return (from) => {
    if (found < from) found = matchFrom(text, sought, from)?.index ?? Infinity;
    return found;
  };
}
