import { useQuery } from '@tanstack/react-query';
import { useMemo, type CSSProperties, type ReactNode } from 'react';
import { revealHidden } from './reveal.ts';

/** Grammars are regular expressions, and stall on minified or generated files. */
const MAX_HIGHLIGHTED_LENGTH = 100_000;
const MAX_HIGHLIGHTED_LINE = 2_000;

interface CodeProps {
  text: string;
  language?: string;
}

/** Plain at once, and in colour when the grammars have loaded. */
function Highlighted({ text, language }: CodeProps): ReactNode {
  const affordable =
    text.length <= MAX_HIGHLIGHTED_LENGTH &&
    text.split('\n').every((line) => line.length <= MAX_HIGHLIGHTED_LINE);
  const { data: highlighter } = useQuery({
    queryKey: ['highlighter'],
    queryFn: () => import('./highlight.ts'),
    staleTime: 'static',
    enabled: Boolean(language) && affordable,
  });
  return useMemo(
    () => <code>{language && affordable && highlighter ? highlighter.highlight(text, language) : text}</code>,
    [text, language, affordable, highlighter],
  );
}

export function CodeBlock(props: CodeProps): ReactNode {
  return (
    <pre className="code-block" tabIndex={0}>
      <Highlighted {...props} />
    </pre>
  );
}

function scrollIntoView(element: HTMLElement | null): void {
  element?.scrollIntoView({ block: 'center' });
}

/** A whole file, with line numbers and perhaps one line marked. */
export function Source({ text, language, line }: CodeProps & { line?: number }): ReactNode {
  const shown = useMemo(() => revealHidden(text).replace(/\r\n?/g, '\n').replace(/\n$/, ''), [text]);
  const numbers = useMemo(() => shown.split('\n').map((_, index) => index + 1), [shown]);
  return (
    <div className="source">
      {line !== undefined && numbers.includes(line) && (
        <div
          key={line}
          className="marked-line"
          ref={scrollIntoView}
          style={{ '--line': line } as CSSProperties}
        />
      )}
      <pre className="line-numbers" aria-hidden>
        {numbers.join('\n')}
      </pre>
      <pre tabIndex={0}>
        <Highlighted text={shown} language={language} />
      </pre>
    </div>
  );
}
