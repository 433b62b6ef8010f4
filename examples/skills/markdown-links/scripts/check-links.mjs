#!/usr/bin/env node
// Reports links in Markdown files that point to a missing file or heading.
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { unescape } from 'node:querystring';

const MARKDOWN = /\.(md|markdown)$/i;
const LINK = /(?:\]\(\s*|^ {0,3}\[[^\]^]+\]:\s*)(?:<([^<>]+)>|((?:[^\s()]|\([^\s()]*\))+))/g;
const EXTERNAL = /^([a-z][a-z0-9+.-]*:|\/\/)/i;

function* markdownFiles(path) {
  if (!statSync(path).isDirectory()) return yield path;
  for (const entry of readdirSync(path, { withFileTypes: true })) {
    if (entry.name.startsWith('.') || entry.name === 'node_modules') continue;
    if (entry.isDirectory() || (entry.isFile() && MARKDOWN.test(entry.name))) {
      yield* markdownFiles(join(path, entry.name));
    }
  }
}

/** A file's lines, with fenced code blanked so that line numbers still hold. */
function proseLines(file) {
  let fence;
  const text = new TextDecoder().decode(readFileSync(file));
  return text.split(/\r\n?|\n/).map((line) => {
    const mark = /^\s*(`{3,}|~{3,})/.exec(line)?.[1];
    const isCode = fence ?? mark;
    if (!fence) fence = mark;
    else if (mark?.startsWith(fence)) fence = undefined;
    return isCode ? '' : line;
  });
}

function readAnchors(file) {
  const anchors = new Set(['top']);
  const lines = proseLines(file);
  for (const [index, line] of lines.entries()) {
    for (const [, id] of line.matchAll(/\b(?:id|name)="([^"]+)"/g)) anchors.add(id.toLowerCase());
    const isUnderlined = /^(=+|-+)\s*$/.test(lines[index + 1] ?? '');
    const heading = /^ {0,3}#{1,6}\s(.*)/.exec(line)?.[1] ?? (isUnderlined ? line : '');
    const words = heading.replace(/\]\([^()]*\)|\s#+$/g, '').trim();
    if (!words) continue;
    const slug = words
      .toLowerCase()
      .replace(/[^\p{L}\p{M}\p{N} _-]/gu, '')
      .replaceAll(' ', '-');
    let anchor = slug;
    for (let repeat = 1; anchors.has(anchor); repeat++) anchor = `${slug}-${repeat}`;
    anchors.add(anchor);
  }
  return anchors;
}

const anchorsByFile = new Map();

function faultOf(link, file) {
  const [address, fragment] = link.split('#');
  const path = unescape(address.split('?')[0]);
  const target = path ? join(path.startsWith('/') ? '.' : dirname(file), path) : file;
  if (!existsSync(target)) return 'no such file';
  if (!fragment || !MARKDOWN.test(target)) return undefined;
  if (!anchorsByFile.has(target)) anchorsByFile.set(target, readAnchors(target));
  return anchorsByFile.get(target).has(unescape(fragment).toLowerCase()) ? undefined : 'no such heading';
}

const roots = process.argv.length > 2 ? process.argv.slice(2) : ['.'];
const absent = roots.find((root) => !existsSync(root));
if (absent) {
  console.error(`${absent} does not exist. Usage: check-links.mjs [FILE or FOLDER]...`);
  process.exit(2);
}

let checked = 0;
let broken = 0;
for (const file of roots.flatMap((root) => [...markdownFiles(root)])) {
  for (const [index, line] of proseLines(file).entries()) {
    for (const [, bracketed, link = bracketed] of line.replace(/`[^`]*`/g, '').matchAll(LINK)) {
      if (EXTERNAL.test(link)) continue;
      checked++;
      const fault = faultOf(link, file);
      if (!fault) continue;
      broken++;
      console.log(`${file}:${index + 1}: ${link}: ${fault}`);
    }
  }
}
console.error(`${checked} links checked, ${broken} broken.`);
process.exitCode = broken > 0 ? 1 : 0;
