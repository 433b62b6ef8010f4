import { FolderDown } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { RecordOf } from '../../../../src/formats/api/records.ts';
import { client } from '../../api/client.ts';
import { useCan } from '../../api/session.ts';
import { Status } from '../../ui/badge.tsx';
import { DialogButton } from '../../ui/dialog.tsx';
import { Empty, PageHeader } from '../../ui/page.tsx';
import { Time } from '../../ui/time.tsx';
import { RecordList } from '../parts/record-list.tsx';

export function InstallationsPage(): ReactNode {
  return (
    <>
      <PageHeader title="Installations">Packages installed in a folder on the server’s side.</PageHeader>
      <RecordList
        resource="skillRegistryInstallations"
        label="Installations"
        columns={{
          Package: (row) => (
            <>
              <Link to={`/-/packages/${row.package}`}>{row.package}</Link>
              <p className="mono muted">{row.path}</p>
            </>
          ),
          Version: ({ version }) => <span className="mono">{version}</span>,
          Updates: ({ updatePolicy, channel }) =>
            updatePolicy === 'pinned' ? 'Pinned' : `Follows ${channel}`,
          Status: ({ status }) => <Status of={status} />,
          Changed: ({ updatedAt }) => <Time at={updatedAt} />,
          Actions: (row) => <InstallationActions installation={row} />,
        }}
        empty={
          <Empty icon={FolderDown} title="Nothing is installed on the server">
            <p>
              Choose a version under <Link to="/-/packages">Packages</Link>, then Install.
            </p>
          </Empty>
        }
      />
    </>
  );
}

function InstallationActions({
  installation,
}: {
  installation: RecordOf<'skillRegistryInstallations'>;
}): ReactNode {
  const { id, package: name, path, status } = installation;
  if (!useCan()('install', name.split('/')[0] ?? null) || status === 'uninstalled') return null;
  const run = (action: 'rollback' | 'uninstall', done: string) => async (): Promise<string> => {
    await client.admin(action, { installationId: id });
    return `${done} ${name}.`;
  };
  return (
    <>
      <DialogButton label="Roll back" title={`Roll back ${name}?`} run={run('rollback', 'Rolled back')}>
        <p>It goes back to the version that was installed before this one.</p>
      </DialogButton>
      <DialogButton
        label="Uninstall"
        title={`Uninstall ${name}?`}
        tone="danger"
        run={run('uninstall', 'Uninstalled')}
      >
        <p>
          The folder <code>{path}</code> is removed from the server.
        </p>
      </DialogButton>
    </>
  );
}
