import type { UseQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { hasCode } from '../../../src/formats/api/errors.ts';
import { ErrorNotice, Notice } from './notice.tsx';

export function Skeleton({ rows = 3 }: { rows?: number }): ReactNode {
  return (
    <div className="skeleton" role="status" aria-label="Loading">
      {Array.from({ length: rows }, (_, row) => (
        <div key={row} />
      ))}
    </div>
  );
}

interface LoadedProps<Data> {
  query: UseQueryResult<Data>;
  rows?: number;
  children: (data: Data) => ReactNode;
}

/** A query's data, or what stands for it while it loads, waits out a rate limit or fails. */
export function Loaded<Data>({ query, rows, children }: LoadedProps<Data>): ReactNode {
  const throttled = query.isFetching && hasCode(query.failureReason, 'RATE_LIMITED');
  return (
    <>
      {throttled && (
        <Notice tone="warn" title="The registry asked us to slow down.">
          This page carries on by itself in a moment.
        </Notice>
      )}
      {query.isError && <ErrorNotice error={query.error} onRetry={() => query.refetch()} />}
      {query.isPending && <Skeleton rows={rows} />}
      {query.data !== undefined && children(query.data)}
    </>
  );
}
