import { keepPreviousData, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { RecordFilter } from '../../../../src/client/records.ts';
import type { RecordOf, Resource } from '../../../../src/formats/api/records.ts';
import { client } from '../../api/client.ts';
import { formatNumber } from '../../ui/format.ts';
import { Loaded } from '../../ui/loaded.tsx';
import { Pager } from '../../ui/pager.tsx';
import { Table, type Columns } from '../../ui/table.tsx';
import { UrlInput } from '../../ui/url-input.tsx';
import { FIRST_PAGE, useUrlState } from '../../ui/url-state.ts';

const PAGE_SIZE = 50;
const POLL_MS = 1_000;

interface RecordListProps<R extends Resource> {
  resource: R;
  label: string;
  filter?: RecordFilter<R>;
  /** Fields that the user can filter by, with their labels. The values live in the URL. */
  filterBy?: { [Field in keyof RecordOf<R>]?: string };
  columns: Columns<RecordOf<R>>;
  empty: ReactNode;
  /** The list keeps itself fresh while this holds for a row. */
  isChanging?: (row: RecordOf<R>) => boolean;
}

/** A table of management records, a page at a time. */
export function RecordList<R extends Resource>(props: RecordListProps<R>): ReactNode {
  const { resource, label, columns, empty, isChanging } = props;
  const url = useUrlState();
  const { page } = url;
  const inputs = Object.entries(props.filterBy ?? {}) as [field: string, label: string][];
  const typed = inputs.flatMap(([field]) => (url.get(field) ? [[field, url.get(field)] as const] : []));
  const filter = { ...props.filter, ...Object.fromEntries(typed) } as RecordFilter<R>;
  const list = useQuery({
    queryKey: [resource, 'page', filter, page],
    queryFn: () => client.records(resource).list({ page, pageSize: PAGE_SIZE, filter }),
    placeholderData: keepPreviousData,
    staleTime: 0,
    refetchInterval: ({ state }) => (isChanging && state.data?.data.some(isChanging) ? POLL_MS : false),
  });
  const isBlank = list.data?.meta.count === 0 && typed.length === 0 && !list.isPlaceholderData;
  if (isBlank) return empty;
  return (
    <>
      {inputs.length > 0 && (
        <div className="row" role="group" aria-label="Filters">
          {inputs.map(([field, text]) => (
            <label key={field} className="filter">
              <span>{text}</span>
              <UrlInput name={field} placeholder="any" />
            </label>
          ))}
        </div>
      )}
      <Loaded query={list}>
        {({ data, meta }) =>
          data.length === 0 ? (
            <p className="muted">
              {page > 1 ? (
                <Link to={url.link(FIRST_PAGE)}>Back to the first page</Link>
              ) : (
                'Nothing matches. A filter compares the whole value.'
              )}
            </p>
          ) : (
            <>
              <Table
                label={label}
                rows={data}
                rowKey={(row) => (row as { id: string }).id}
                columns={columns}
              />
              <Pager
                onPrevious={page > 1 ? () => url.set({ page: page - 1 }) : undefined}
                onNext={page < meta.totalPage ? () => url.set({ page: page + 1 }) : undefined}
              >
                Page {page} of {meta.totalPage} · {formatNumber(meta.count)} in all
              </Pager>
            </>
          )
        }
      </Loaded>
    </>
  );
}
