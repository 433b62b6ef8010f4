import { useQuery } from '@tanstack/react-query';
import { GitCompareArrows } from 'lucide-react';
import type { ReactNode } from 'react';
import type { PackageDetail } from '../../../src/formats/api/public-actions.ts';
import { client } from '../api/client.ts';
import { useVersions } from '../api/packages.ts';
import { Capabilities } from '../content/capabilities.tsx';
import { FileChanges } from '../content/file-changes.tsx';
import { Select } from '../ui/fields.tsx';
import { Loaded } from '../ui/loaded.tsx';
import { Empty } from '../ui/page.tsx';
import { useUrlState } from '../ui/url-state.ts';

export function Compare({ detail, current }: { detail: PackageDetail; current: string }): ReactNode {
  const url = useUrlState();
  return (
    <Loaded query={useVersions(detail)}>
      {(versions) => {
        const numbers = versions.map(({ version }) => version);
        if (numbers.length < 2) {
          return (
            <Empty icon={GitCompareArrows} title="Nothing to compare yet">
              <p>With a second version, this tab shows what changed and what the package can newly do.</p>
            </Empty>
          );
        }
        // The oldest version has no past, so it is compared with its successor.
        const index = Math.min(Math.max(numbers.indexOf(current), 0), numbers.length - 2);
        const from = url.get('from') ?? numbers[index + 1] ?? current;
        const to = url.get('to') ?? numbers[index] ?? current;
        const options = numbers.map((number): [string, string] => [number, number]);
        return (
          <>
            <div className="row">
              <Select
                label="From"
                options={options}
                value={from}
                onChange={(event) => url.set({ from: event.target.value, to })}
              />
              <Select
                label="To"
                options={options}
                value={to}
                onChange={(event) => url.set({ from, to: event.target.value })}
              />
            </div>
            <Difference key={`${from} ${to}`} name={detail.name} from={from} to={to} />
          </>
        );
      }}
    </Loaded>
  );
}

function Difference({ name, from, to }: { name: string; from: string; to: string }): ReactNode {
  const diff = useQuery({
    queryKey: ['diff', name, from, to],
    queryFn: () => client.diff({ package: name, from, to }),
  });
  return (
    <Loaded query={diff}>
      {({ capabilities, files }) => (
        <>
          <Capabilities added={capabilities} />
          <FileChanges files={files} />
        </>
      )}
    </Loaded>
  );
}
