// Agents read frontmatter more loosely than YAML allows, so authors write `description: Use when: asked`.
import { isAlias, parseDocument, visit, type Alias, type Document, type Node } from 'yaml';
import type { Warning } from '../api/shapes.ts';
import { SKILL_FILE } from '../package/paths.ts';
import { quote, warning } from '../package/warnings.ts';
import { lineAt, skillFileError, type YamlBlock } from './skill-file.ts';

/** A line's indentation, then a list's dash, a key, or both. */
const LEAD = /^( *)(- +)?([\p{L}\p{N}_$][\p{L}\p{N}_.$-]* *:(?:[ \t]+|$))?/u;
const MAX_REPAIRS = 100;

/** Slips that are hard to see, and that the parser's own message does not name. */
const LOOK_ALIKES = [
  { pattern: /^[\w -]*:?\u00a0/, cause: 'a no-break space stands where a plain space belongs' },
  { pattern: /^[\w -]+：/, cause: 'a full-width colon stands where ": " belongs' },
  { pattern: /^[\w-]+:\S/, cause: 'the colon needs a space after it' },
];

export interface ParsedYaml {
  /** The text that `root` was parsed from: after repairs, which move no line. */
  block: YamlBlock;
  root: Node | null;
  /** The node that each alias stands for. */
  targets: Map<Alias, Node>;
  warnings: Warning[];
}

interface Attempt extends Pick<ParsedYaml, 'root' | 'targets'> {
  fault?: { offset: number; message: string };
}

/** Parses YAML, taking one-line values that it refuses as text. Any other error is thrown with its line. */
export function parseLenientYaml(original: YamlBlock): ParsedYaml {
  const first = attempt(original.text);
  if (!first.fault) return { ...first, block: original, warnings: [] };

  const { block, warnings } = quoteRefusedValues(original);
  const { fault, ...parsed } = warnings.length > 0 ? attempt(block.text) : first;
  if (!fault) return { ...parsed, block, warnings };
  const line = lineAt(block, Math.min(fault.offset, block.text.length - 1));
  const source = block.text.split('\n')[line - block.firstLine] ?? '';
  const cause = LOOK_ALIKES.find(({ pattern }) => pattern.test(source))?.cause ?? quote(fault.message);
  throw skillFileError(
    line,
    `the frontmatter is not valid YAML: ${cause}`,
    'Write each field as "key: value", indent with spaces, and start a value of several lines with >.',
  );
}

function attempt(text: string, knownAnchors: ReadonlySet<string> = new Set()): Attempt {
  // The library's check of unique keys is quadratic; `Frontmatter` has its own.
  const document = parseDocument(text, { uniqueKeys: false, prettyErrors: false, resolveKnownTags: false });
  // An unknown tag is a mere warning, but swallows the first word of `description: !important note`.
  const error = document.errors[0] ?? document.warnings.find(({ code }) => code === 'TAG_RESOLVE_FAILED');
  if (error)
    return { root: null, targets: new Map(), fault: { offset: error.pos[0], message: error.message } };
  return resolveAliases(document, knownAnchors);
}

function resolveAliases(document: Document, knownAnchors: ReadonlySet<string>): Attempt {
  const anchors = new Map<string, Node>();
  const result: Attempt = { root: document.contents, targets: new Map() };
  visit(document, {
    Node(_, node) {
      if (node.anchor) anchors.set(node.anchor, node);
      if (!isAlias(node)) return;
      const target = anchors.get(node.source);
      if (target) result.targets.set(node, target);
      else if (!knownAnchors.has(node.source)) {
        result.fault ??= { offset: node.range?.[0] ?? 0, message: `No anchor is named ${node.source}` };
      }
    },
  });
  return result;
}

function quoteRefusedValues({ text, firstLine }: YamlBlock): Pick<ParsedYaml, 'block' | 'warnings'> {
  const anchors = new Set(text.match(/(?<=\s&)[^\s,[\]{}]+/g));
  const lines = text.split('\n');
  const warnings: Warning[] = [];
  for (const { index, lead, value } of oneLineValues(lines)) {
    if (warnings.length === MAX_REPAIRS) break;
    if (!attempt(lead.trimStart() + value, anchors).fault) continue;
    lines[index] = lead + JSON.stringify(value);
    const message = `${SKILL_FILE}, line ${firstLine + index}: the value is not valid YAML and is taken as text. Put it in quotes.`;
    warnings.push(warning('VALUE_TAKEN_AS_TEXT', message));
  }
  return { block: { text: lines.join('\n'), firstLine }, warnings };
}

/** The values that begin and end on one line, which leaves out whatever lies inside a longer value. */
function* oneLineValues(lines: string[]): Generator<{ index: number; lead: string; value: string }> {
  const filled = [...lines.entries()].filter(([, line]) => !/^\s*(?:#|$)/.test(line));
  let insideFrom = Infinity;
  for (const [position, [index, line]] of filled.entries()) {
    const [lead = '', indent = '', dash = '', key = ''] = LEAD.exec(line) ?? [];
    if (indent.length >= insideFrom) continue;
    insideFrom = Infinity;
    const value = line.slice(lead.length).trim();
    if (value === '' || /^(?:&\S+$|#)/.test(value)) continue;
    if (!dash && !key) {
      insideFrom = Math.max(indent.length, 1);
      continue;
    }
    const column = indent.length + (key ? dash.length : 0);
    const nextColumn = filled[position + 1]?.[1].search(/\S/) ?? 0;
    if (nextColumn > column) insideFrom = column + 1;
    else yield { index, lead, value };
  }
}
