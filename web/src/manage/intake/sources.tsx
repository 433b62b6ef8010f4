import { FolderSync } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { RecordOf } from '../../../../src/formats/api/records.ts';
import { namespacesWith } from '../../../../src/formats/permissions.ts';
import { useGrants } from '../../api/session.ts';
import { Status } from '../../ui/badge.tsx';
import { plural } from '../../ui/format.ts';
import { Empty, PageHeader } from '../../ui/page.tsx';
import { Time } from '../../ui/time.tsx';
import { RecordList } from '../parts/record-list.tsx';

export type Source = RecordOf<'skillRegistrySources'>;

export function SourcesPage(): ReactNode {
  const mayImport = namespacesWith(useGrants(), 'provide').length > 0;
  return (
    <>
      <PageHeader
        title="Sources"
        actions={
          mayImport && (
            <Link className="button primary" to="/-/import">
              Import a repository
            </Link>
          )
        }
      >
        A source feeds one namespace from a repository or from Skill Hub.
      </PageHeader>
      <RecordList
        resource="skillRegistrySources"
        label="Sources"
        filterBy={{ namespace: 'Namespace' }}
        isChanging={({ status }) => status === 'syncing'}
        columns={{
          Source: ({ id, name }) => <Link to={`/-/sources/${id}`}>{name}</Link>,
          Namespace: ({ namespace }) => namespace,
          From: ({ providerType }) => (providerType === 'git-manager' ? 'Git' : 'Skill Hub'),
          Status: (source) => <SourceStatus source={source} />,
          Syncs: describeSchedule,
          'Last synced': ({ lastSyncedAt }) => (lastSyncedAt ? <Time at={lastSyncedAt} /> : 'Never'),
        }}
        empty={
          <Empty icon={FolderSync} title="No sources yet">
            <p>Importing a repository, or adding a skill to Skill Hub, makes one.</p>
          </Empty>
        }
      />
    </>
  );
}

export function SourceStatus({ source: { enabled, status } }: { source: Source }): ReactNode {
  // An item is "ready" when it waits to be published, so a source gets another word.
  return <Status of={enabled ? status.replace('ready', 'synced') : 'disabled'} />;
}

export function describeSchedule({ syncPolicy, syncIntervalMinutes }: Source): string {
  return syncPolicy === 'interval' ? `Every ${plural(syncIntervalMinutes ?? 0, 'minute')}` : 'On request';
}
