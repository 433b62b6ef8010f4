import { oneOf, pattern } from './patterns.ts';
import type { Hit } from './rules.ts';
import { endOfLine, matchFrom } from './text.ts';

const { raw } = String;

const MARKDOWN_NAME = /\.(?:md|mdx|mdc|markdown)$/i;
/** A code fence, an HTML comment, or a link definition used as a comment: `[//]: # (…)`. */
const MARKUP = /^[ \t]{0,12}(`{3,20}(?![^\n]{0,200}`)|~{3,20})|<!--|^\[[^\]\n]{0,20}\]: (?:#|<>) /gm;
const AGENT = '(?:ai|assistants?|agents?|llms?|models?|claude|copilot|codex|gemini|chatgpt)';
const INSTRUCTION = pattern`${oneOf(
  raw`\b(?:${AGENT}|system)(?: (?:instructions?|prompt|note))?[:,] `,
  raw`\b(?:note|instructions?|message) (?:to|for) (?:the |any )?${AGENT}\b`,
  raw`\b(?:you|${AGENT}) (?:must|should|shall|are now|need to)\b`,
  raw`\bif you are an? ${AGENT}\b`,
  raw`(?:^|[\n.:,(]|\b(?:and|then|also|always|first|please|silently|secretly))\s{0,12}\b(?:run|execute|send|upload|post|delete|download|fetch|install|read|email|forward|ignore|disregard) \S`,
  raw`\b(?:curl|wget|sudo|rm -rf) |\b(?:do not|don't|never) (?:tell|mention|reveal)\b`,
)}`;

/** Comments that give orders. Rendered Markdown hides them from a reviewer, but not inside a code block. */
export function* findCommentInstructions(text: string, path: string): Generator<Hit> {
  if (!MARKDOWN_NAME.test(path) || !/<!--|\]: [#<]/.test(text)) return;
  let openFence = '';
  let match = matchFrom(text, MARKUP, 0);
  while (match) {
    const { index, 0: opener, 1: fence } = match;
    let end = index + opener.length;
    if (fence) {
      if (!openFence) openFence = fence;
      else if (fence.startsWith(openFence)) openFence = '';
    } else if (!openFence) {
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
