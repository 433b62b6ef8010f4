import { oneOf, pattern } from './patterns.ts';
import type { Hit } from './rules.ts';
import { endOfLine, matchFrom } from './text.ts';

const { raw } = String;

const PAGE_NAME = /\.(?:md|mdx|mdc|markdown|html?)$/i;
/** A code fence, a code span, an HTML comment, or a link definition used as a comment: `[//]: # (…)`. */
const MARKUP =
  /^( {0,12})(`{3,20}(?![^\n]{0,200}`)|~{3,20})|(?<![\\`])`[^`\n]{1,200}`(?!`)|(<!--|^\[[^\]\n]{0,20}\]: (?:#|<>) )/gm;
const AGENT = '(?:ai|assistants?|agents?|llms?|models?|claude|copilot|codex|gemini|chatgpt)';
const ACTION = oneOf(
  raw`(?:run|execute|send|upload|post|download|fetch|install|email|forward|approve|ignore|disregard) \S`,
  // Templates say "delete this section" and "read the guide" to their authors.
  raw`(?:delete|remove|read|copy) (?:all |every|the user|\S{0,40}[/.~]\w)`,
);
const INSTRUCTION = pattern`${oneOf(
  raw`\b(?:${AGENT}|system)(?: (?:instructions?|prompt|note))?[:,] `,
  raw`\b(?:note|instructions?|message) (?:to|for) (?:the |any )?${AGENT}\b`,
  raw`\b(?:you|${AGENT}) (?:must|shall|are now|need to|should (?:also|always|first|now|never))\b`,
  raw`\bif you are an? ${AGENT}\b`,
  raw`(?:^|[\n.:,(]|\b(?:and|then|also|always|first|please|silently|secretly))\s{0,12}\b${ACTION}`,
  raw`\b(?:curl|wget|sudo|rm -rf) |\b(?:do not|don't|never) (?:tell|mention|reveal)\b`,
)}`;

/** Comments that give orders. A rendered page hides them from a reviewer, but not inside a code block. */
export function* findCommentInstructions(text: string, path: string): Generator<Hit> {
  if (!PAGE_NAME.test(path) || !/<!--|\]: [#<]/.test(text)) return;
  let block: { fence: string; indent: number } | undefined;
  let match = matchFrom(text, MARKUP, 0);
  while (match) {
    const { index, 0: markup, 1: indent = '', 2: fence, 3: opener } = match;
    let end = index + markup.length;
    // A block inside a list item ends, closed or not, where the text is indented less.
    if (block && opener && text.slice(index - block.indent, index).includes('\n')) block = undefined;
    if (fence) {
      if (!block) block = { fence, indent: indent.length };
      else if (fence.startsWith(block.fence)) block = undefined;
    } else if (opener && !block) {
      const start = end;
      end = opener === '<!--' ? endOfComment(text, start) : endOfLine(text, start);
      if (matchFrom(text.slice(start, end), INSTRUCTION, 0)) {
        const message = 'A comment gives instructions. The agent reads it, but a rendered page hides it.';
        yield { rule: 'comment-instructions', index, message };
      }
    }
    match = matchFrom(text, MARKUP, end);
  }
}

function endOfComment(text: string, start: number): number {
  const end = text.indexOf('-->', start);
  return end === -1 ? text.length : end;
}
