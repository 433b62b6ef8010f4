import type { ReactNode } from 'react';

/** The heading of the column of buttons, which only a screen reader needs. */
const ACTIONS = 'Actions';

export type Columns<Row> = Record<string, (row: Row) => ReactNode>;

interface TableProps<Row> {
  label: string;
  rows: readonly Row[];
  rowKey: (row: Row) => string;
  /** Each heading, and what its cells show. */
  columns: Columns<Row>;
}

/** On a phone each row becomes a card, with the headings beside the values. */
export function Table<Row>({ label, rows, rowKey, columns }: TableProps<Row>): ReactNode {
  return (
    <div className="table">
      <table aria-label={label}>
        <thead>
          <tr>
            {Object.keys(columns).map((heading) => (
              <th key={heading} scope="col">
                <span className={heading === ACTIONS ? 'visually-hidden' : undefined}>{heading}</span>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={rowKey(row)}>
              {Object.entries(columns).map(([heading, cell]) => (
                <td key={heading} data-label={heading}>
                  <div>{cell(row)}</div>
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
