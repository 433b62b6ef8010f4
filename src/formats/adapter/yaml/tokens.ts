import { CST, Lexer } from 'yaml';

export interface Token {
  type: CST.TokenType | 'plain' | 'block-body' | null;
  source: string;
  offset: number;
  column: number;
  /** How many `[` and `{` are open. A bracket counts as inside itself. */
  flowDepth: number;
}

/** The lexer's tokens, each with its place. Its own markers, which stand for no text, are left out. */
export function* tokensOf(text: string): Generator<Token> {
  let [offset, lineStart, flowDepth, inBlockScalar, scalarIsNext] = [0, 0, 0, false, false];
  for (const source of new Lexer().lex(text)) {
    const type: Token['type'] = scalarIsNext
      ? inBlockScalar
        ? 'block-body'
        : 'plain'
      : CST.tokenType(source);
    scalarIsNext = type === 'scalar';
    if (scalarIsNext || type === 'doc-mode') continue;
    if (type === 'block-scalar-header' || type === 'block-body') inBlockScalar = !inBlockScalar;
    if (type === 'flow-map-start' || type === 'flow-seq-start') flowDepth += 1;
    if (source) yield { type, source, offset, column: offset - lineStart, flowDepth };
    if (type === 'flow-map-end' || type === 'flow-seq-end') flowDepth -= 1;
    if (source.includes('\n')) lineStart = offset + source.lastIndexOf('\n') + 1;
    offset += source.length;
  }
}
