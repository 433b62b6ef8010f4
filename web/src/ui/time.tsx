import type { ReactNode } from 'react';
import { formatRelative } from './format.ts';

export function Time({ at }: { at: string }): ReactNode {
  return (
    <time dateTime={at} title={new Date(at).toLocaleString()}>
      {formatRelative(at)}
    </time>
  );
}
