import { Scale } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { RecordOf } from '../../../../src/formats/api/records.ts';
import { namespacesWith } from '../../../../src/formats/permissions.ts';
import { client } from '../../api/client.ts';
import { useCan, useGrants } from '../../api/session.ts';
import { Badge } from '../../ui/badge.tsx';
import { DialogButton } from '../../ui/dialog.tsx';
import { Checkbox } from '../../ui/fields.tsx';
import type { FormValues } from '../../ui/form.tsx';
import { Empty, PageHeader } from '../../ui/page.tsx';
import { NamespaceField } from '../parts/name-fields.tsx';
import { RecordList } from '../parts/record-list.tsx';

export function NamespacesPage(): ReactNode {
  const can = useCan();
  const maySetPolicy = namespacesWith(useGrants(), 'policy').length > 0;
  return (
    <>
      <PageHeader title="Namespaces" actions={maySetPolicy && <PolicyDialog />}>
        Without a policy, a namespace needs no review, publishes on request and is public.
      </PageHeader>
      <RecordList
        resource="skillRegistryNamespaces"
        label="Namespaces"
        columns={{
          Namespace: ({ name }) => <Link to={`/${name}`}>{name}</Link>,
          Review: ({ review }) => <Badge tone={review === 'required' ? 'info' : 'neutral'}>{review}</Badge>,
          Publishing: ({ autoPublish }) => (autoPublish ? 'Automatic' : 'On request'),
          'New packages': ({ defaultVisibility }) => (defaultVisibility === 'public' ? 'Public' : 'Private'),
          Actions: (policy) => can('policy', policy.name) && <PolicyDialog policy={policy} />,
        }}
        empty={<Empty icon={Scale} title="No namespace has a policy yet" />}
      />
    </>
  );
}

function PolicyDialog({ policy }: { policy?: RecordOf<'skillRegistryNamespaces'> }): ReactNode {
  async function save(values: FormValues): Promise<string> {
    const name = policy?.name ?? values.text('namespace');
    await client.records('skillRegistryNamespaces').update(name, {
      review: values.checked('review') ? 'required' : 'none',
      autoPublish: values.checked('autoPublish'),
      defaultVisibility: values.checked('private') ? 'private' : 'public',
    });
    return `Saved the policy of ${name}.`;
  }
  return (
    <DialogButton
      label={policy ? 'Edit' : 'Set a policy'}
      title={policy ? `Policy of ${policy.name}` : 'Set a policy'}
      submit="Save"
      run={save}
    >
      {!policy && <NamespaceField needs="policy" hint="This replaces any policy that it has." />}
      <Checkbox
        label="Require review"
        name="review"
        defaultChecked={policy?.review === 'required'}
        hint="Someone other than the pusher and the publisher must approve each version."
      />
      <Checkbox
        label="Publish automatically"
        name="autoPublish"
        defaultChecked={policy?.autoPublish}
        hint="Whatever is ready and allowed, after each sync or approval."
      />
      <Checkbox
        label="Make new packages private"
        name="private"
        defaultChecked={policy?.defaultVisibility === 'private'}
      />
    </DialogButton>
  );
}
