import { lazy, Suspense, type ReactNode } from 'react';
import { Skeleton } from '../ui/loaded.tsx';
import { Source } from './code.tsx';
import type { Origin } from './markdown.tsx';

const Markdown = lazy(() => import('./markdown.tsx'));

/** Parsing takes the page's only thread, and more than this would be felt as a hang. */
const MAX_RENDERED_LENGTH = 200_000;

/** Markdown, rendered. The parser loads when the first document is shown. */
export function Document({ text, origin }: { text: string; origin?: Origin }): ReactNode {
  if (text.length > MAX_RENDERED_LENGTH) return <Source text={text} />;
  return (
    <Suspense fallback={<Skeleton />}>
      <Markdown text={text} origin={origin} />
    </Suspense>
  );
}
