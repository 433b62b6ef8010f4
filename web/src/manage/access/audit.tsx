import { ScrollText } from 'lucide-react';
import type { ReactNode } from 'react';
import { Empty, PageHeader } from '../../ui/page.tsx';
import { Time } from '../../ui/time.tsx';
import { RecordList } from '../parts/record-list.tsx';

export function AuditPage(): ReactNode {
  return (
    <>
      <PageHeader title="Audit log">Who changed what, newest first.</PageHeader>
      <RecordList
        resource="skillRegistryAudit"
        label="Audit log"
        filterBy={{ actor: 'Who', action: 'Action', namespace: 'Namespace', subject: 'Subject' }}
        columns={{
          When: ({ at }) => <Time at={at} />,
          Who: ({ actor }) => actor,
          Action: ({ action }) => <code className="nowrap">{action}</code>,
          Subject: ({ subject, detail }) => (
            <>
              {subject}
              <Detail of={detail} />
            </>
          ),
        }}
        empty={<Empty icon={ScrollText} title="Nothing has changed yet" />}
      />
    </>
  );
}

function Detail({ of }: { of: Record<string, unknown> }): ReactNode {
  const pairs = Object.entries(of)
    .filter(([, value]) => value !== null)
    .map(([key, value]) => `${key}: ${typeof value === 'string' ? value : JSON.stringify(value)}`);
  return pairs.length > 0 && <p className="mono muted">{pairs.join(' · ')}</p>;
}
