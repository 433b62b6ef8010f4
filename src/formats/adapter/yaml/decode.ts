/**
 * Fills a schema from a YAML tree as gopkg.in/yaml.v3 fills a Go struct: the expected type decides how a
 * scalar is read, null is the same as absent, and nothing under an unknown key is looked at.
 */
import { z } from 'zod';
import { formatPath, type FieldPath, type ManifestFault } from '../faults.ts';
import { asBoolean, resolveScalar } from './scalars.ts';
import { YamlSyntaxError, type MappingNode, type ScalarNode, type ValueNode, type YamlNode } from './tree.ts';

type Shape = z.core.$ZodType;
type Entry = [key: string, value: unknown];
/** Decodes the value under one key of a mapping. */
type EntryReader = (key: string, value: YamlNode) => unknown;

export interface Decoded<Value> {
  value: Value;
  /** Values of the wrong type. Each is left empty in `value`. */
  faults: ManifestFault[];
  /** By field. */
  lines: Map<string, number>;
}

const MAX_ALIASED_CHARACTERS = 1024 * 1024;
const TEXT = z.string();

export function decodeTree<Schema extends z.ZodObject>(
  root: YamlNode,
  schema: Schema,
): Decoded<z.infer<Schema>> {
  const decoder = new Decoder();
  const value = decoder.decode(root, schema, []) ?? emptyValue(schema);
  return { value: value as z.infer<Schema>, faults: decoder.faults, lines: decoder.lines };
}

class Decoder {
  readonly faults: ManifestFault[] = [];
  readonly lines = new Map<string, number>();
  private readonly expanding = new Set<YamlNode>();
  private visits = 0;
  private aliasedVisits = 0;
  private aliasedCharacters = 0;

  /** Undefined for null, and for a value of the wrong type. */
  decode(node: YamlNode, shape: Shape, path: FieldPath): unknown {
    if (shape instanceof z.ZodOptional) return this.decode(node, shape.unwrap(), path);
    return this.follow(node, (target) => {
      if (target.kind === 'scalar') return this.scalar(target, shape, path);
      if (target.kind === 'mapping') return this.mapping(target, shape, path);
      if (shape instanceof z.ZodUnknown)
        return target.items.map((item) => this.decode(item, shape, path) ?? null);
      if (shape instanceof z.ZodArray) return this.list(target.items, shape.element, path);
      return this.mismatch(target, shape, path);
    });
  }

  /** A few nested aliases can stand for billions of nodes, and many flat ones for gigabytes of text. */
  private count(node: YamlNode): void {
    this.visits += 1;
    if (this.expanding.size === 0) return;
    this.aliasedVisits += 1;
    if (node.kind === 'scalar') this.aliasedCharacters += node.text.length;
    const excess = this.aliasExcess();
    if (excess) throw new YamlSyntaxError(`aliases expand to too much: over ${excess}`, node.line);
  }

  private aliasExcess(): string | undefined {
    if (this.aliasedCharacters > MAX_ALIASED_CHARACTERS) return `${MAX_ALIASED_CHARACTERS} characters`;
    const share = allowedAliasShare(this.visits);
    const tooMany = this.visits > 1000 && this.aliasedVisits / this.visits > share;
    return tooMany ? `${Math.floor(share * 100)}% of all values` : undefined;
  }

  /** Steps through an alias. */
  private follow<Result>(node: YamlNode, read: (target: ValueNode) => Result): Result {
    this.count(node);
    if (node.kind !== 'alias') return read(node);
    if (this.expanding.has(node)) throw new YamlSyntaxError(`&${node.text} contains itself`, node.line);
    this.expanding.add(node);
    const result = this.follow(node.target, read);
    this.expanding.delete(node);
    return result;
  }

  private scalar(node: ScalarNode, shape: Shape, path: FieldPath): unknown {
    const value = resolveScalar(node);
    if (value === null) return undefined;
    if (shape instanceof z.ZodUnknown) return value;
    if (shape instanceof z.ZodString) return node.tag === '!!binary' ? value : node.text;
    // Go drops the fraction without a word.
    if (shape instanceof z.ZodNumber && typeof value === 'number' && Number.isFinite(value))
      return Math.trunc(value);
    const flag = shape instanceof z.ZodBoolean ? asBoolean(value) : undefined;
    return flag ?? this.mismatch(node, shape, path);
  }

  private list(nodes: YamlNode[], shape: Shape, path: FieldPath): unknown[] {
    const items: unknown[] = [];
    for (const node of nodes) {
      const faultsBefore = this.faults.length;
      const item = this.field(node, shape, [...path, items.length]);
      // A blank item is dropped. A faulty one keeps its place, so that later faults name the right index.
      if (item !== undefined || this.faults.length > faultsBefore) items.push(item ?? emptyValue(shape));
    }
    return items;
  }

  private mapping(node: MappingNode, shape: Shape, path: FieldPath): unknown {
    const collect = (read: EntryReader): Record<string, unknown> =>
      Object.fromEntries(
        this.entries(node, path, new Set(), read).filter(([, value]) => value !== undefined),
      );

    if (shape instanceof z.ZodUnknown) return collect((_, value) => this.decode(value, shape, path) ?? null);
    if (shape instanceof z.ZodRecord) {
      return collect(
        (key, value) => this.field(value, shape.valueType, [...path, key]) ?? emptyValue(shape.valueType),
      );
    }
    if (!(shape instanceof z.ZodObject)) return this.mismatch(node, shape, path);
    const known = new Map<string, Shape>(Object.entries(shape.shape));
    const found = collect((key, value) => {
      const fieldShape = known.get(key);
      return fieldShape && this.field(value, fieldShape, [...path, key]);
    });
    return { ...(emptyValue(shape) as object), ...found };
  }

  private field(node: YamlNode, shape: Shape, path: FieldPath): unknown {
    this.lines.set(formatPath(path), node.line);
    return this.decode(node, shape, path);
  }

  /** A mapping's own keys win over merged ones, and an earlier merge over a later one. */
  private entries(node: MappingNode, path: FieldPath, taken: Set<string>, read: EntryReader): Entry[] {
    const entries: Entry[] = [];
    const own = new Set<string>();
    let merged: YamlNode | undefined;
    for (const [keyNode, value] of node.pairs) {
      const key = this.follow(keyNode, (target) => this.key(target, path));
      // A null key is skipped, but it too may stand only once.
      const spelling = key ?? (keyNode.kind === 'scalar' ? keyNode.text : '');
      if (own.has(spelling)) this.fault(keyNode, [...path, spelling], 'is given twice', null);
      else if (isMergeKey(keyNode)) merged = value;
      else if (key !== undefined && !taken.has(key)) entries.push([key, read(key, value)]);
      own.add(spelling);
      taken.add(spelling);
    }
    const sources = merged?.kind === 'sequence' ? merged.items : merged ? [merged] : [];
    return entries.concat(sources.flatMap((source) => this.merge(source, path, taken, read)));
  }

  private merge(source: YamlNode, path: FieldPath, taken: Set<string>, read: EntryReader): Entry[] {
    return this.follow(source, (target) => {
      if (target.kind === 'mapping') return this.entries(target, path, taken, read);
      this.fault(source, [...path, '<<'], 'must be a mapping or a list of mappings', null);
      return [];
    });
  }

  private key(node: ValueNode, path: FieldPath): string | undefined {
    if (node.kind === 'scalar') return this.scalar(node, TEXT, path) as string | undefined;
    return this.fault(node, path, `has a ${node.kind} as a key`, null);
  }

  private mismatch(node: ValueNode, shape: Shape, path: FieldPath): undefined {
    const text = node.kind === 'scalar' ? node.text : null;
    return this.fault(node, path, `must be ${nameOfShape(shape)}, not ${nameOfNode(node)}`, text);
  }

  private fault({ line }: YamlNode, path: FieldPath, complaint: string, value: unknown): undefined {
    const field = path.length > 0 ? formatPath(path) : null;
    this.faults.push({ field, value, message: `${field ?? 'the manifest'} ${complaint}`, line });
    return undefined;
  }
}

function isMergeKey(node: YamlNode): boolean {
  return node.kind === 'scalar' && node.text === '<<' && (node.tag ?? '!!merge') === '!!merge';
}

/** The share that yaml.v3 allows: 99% up to 400,000 nodes, falling to 10% at 4,000,000. */
function allowedAliasShare(visits: number): number {
  return 0.99 - 0.89 * Math.min(1, Math.max(0, (visits - 400_000) / 3_600_000));
}

/** Go's zero value, for what is required. What is optional stays absent. */
function emptyValue(shape: Shape): unknown {
  if (shape instanceof z.ZodString) return '';
  if (shape instanceof z.ZodNumber) return 0;
  if (shape instanceof z.ZodArray) return [];
  if (!(shape instanceof z.ZodObject)) return undefined;
  const entries = Object.entries<Shape>(shape.shape).map(([key, field]): Entry => [key, emptyValue(field)]);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

function nameOfShape(shape: Shape): string {
  if (shape instanceof z.ZodString) return 'text';
  if (shape instanceof z.ZodNumber) return 'an integer';
  if (shape instanceof z.ZodBoolean) return 'true or false';
  return shape instanceof z.ZodArray ? 'a list' : 'a mapping';
}

function nameOfNode(node: ValueNode): string {
  if (node.kind !== 'scalar') return node.kind === 'mapping' ? 'a mapping' : 'a list';
  return `${node.tag === '!!str' ? 'the quoted text ' : ''}${JSON.stringify(node.text)}`;
}
