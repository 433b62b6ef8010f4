import { Users } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { RecordOf } from '../../../../src/formats/api/records.ts';
import { client } from '../../api/client.ts';
import { Badge } from '../../ui/badge.tsx';
import { DialogButton } from '../../ui/dialog.tsx';
import { Field } from '../../ui/fields.tsx';
import type { FormValues } from '../../ui/form.tsx';
import { Notice } from '../../ui/notice.tsx';
import { Empty, PageHeader } from '../../ui/page.tsx';
import { Time } from '../../ui/time.tsx';
import { RemoveButton } from '../parts/buttons.tsx';
import { RecordList } from '../parts/record-list.tsx';
import { GrantEditor, GrantList, readGrants } from './grants.tsx';

export function UsersPage(): ReactNode {
  return (
    <>
      <PageHeader title="Users" actions={<UserDialog />}>
        A user signs in with one of their <Link to="/-/tokens">tokens</Link>, or through single sign-on.
      </PageHeader>
      <RecordList
        resource="users"
        label="Users"
        filterBy={{ name: 'Name' }}
        columns={{
          User: ({ name, singleSignOn }) => (
            <>
              <strong>{name}</strong> {singleSignOn && <Badge tone="info">single sign-on</Badge>}
            </>
          ),
          Permissions: ({ grants }) => <GrantList grants={grants} />,
          Added: ({ createdAt }) => <Time at={createdAt} />,
          Actions: (user) => (
            <>
              <UserDialog user={user} />
              <RemoveButton resource="users" id={user.id} name={user.name}>
                Their tokens and sessions stop working at once.
              </RemoveButton>
            </>
          ),
        }}
        empty={<Empty icon={Users} title="No users yet" />}
      />
    </>
  );
}

function UserDialog({ user }: { user?: RecordOf<'users'> }): ReactNode {
  async function save(values: FormValues): Promise<string> {
    const records = client.records('users');
    const grants = readGrants(values);
    const { name } = await (user
      ? records.update(user.id, { grants })
      : records.create({ name: values.text('name'), grants }));
    return `Saved ${name}.`;
  }
  return (
    <DialogButton
      label={user ? 'Edit' : 'Add a user'}
      title={user ? `Edit ${user.name}` : 'Add a user'}
      submit="Save"
      tone={user ? 'plain' : 'primary'}
      run={save}
    >
      {!user && <Field label="Name" name="name" required maxLength={120} />}
      {user?.singleSignOn && (
        <Notice tone="info" title="Their groups set their permissions again at each sign-in." />
      )}
      <GrantEditor legend="Permissions" initial={user?.grants ?? []} />
    </DialogButton>
  );
}
