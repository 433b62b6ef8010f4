import { domainToASCII } from 'node:url';
import { matchesOf, readableText } from '../scan/text.ts';
import type { DiffFile } from './types.ts';

const NAME = String.raw`[\p{L}\p{N}_.-]{1,253}`;
/** After `scheme://`, past any `user:password@`; after `git@`; or a bare name given to a network program. */
const HOST = new RegExp(
  [
    String.raw`(?:https?|wss?|s?ftps?|ssh|git|tcp|postgres(?:ql)?|mysql|mongodb(?:\+srv)?|rediss?|amqps?):(?:\\?/){2}(?:[^\s/?#"'<>\\]{0,400}@)?(\[[\da-f:.]{2,45}\]|${NAME})`,
    String.raw`\bgit@(${NAME}):`,
    String.raw`\b(?:curl|wget|nc|ssh) (?:-[a-z]{1,8}(?<![oTid]) ){0,4}["']?(?:\w{1,32}@)?([a-z\d-]{1,63}(?:\.[a-z\d-]{1,63}){1,8})(?![\w:]*//)`,
    String.raw`/dev/tcp/(${NAME})`,
  ].join('|'),
  'giu',
);

/** The hosts that files name, in ASCII form so that a look-alike letter shows. */
export function hostsIn(files: DiffFile[]): string[] {
  const names = new Set<string>();
  for (const { path, content } of files) {
    if (!content) continue;
    for (const match of matchesOf(readableText({ path, content }), HOST)) names.add(match.slice(1).join(''));
  }
  return [...names].map((name) => domainToASCII(name.replace(/(?<![._-])[._-]+$/, ''))).filter(Boolean);
}
