import { Plus, X } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { PERMISSIONS, type Grant, type Permission } from '../../../../src/formats/permissions.ts';
import { Badge } from '../../ui/badge.tsx';
import { NAME_RULE } from '../../ui/fields.tsx';
import type { FormValues } from '../../ui/form.tsx';

const MEANINGS: Record<Permission, string> = {
  read: 'private packages and sources',
  sync: 'sync sources',
  publish: 'publish, yank and revoke',
  install: 'install on the server',
  manage: 'read, sync, publish, install',
  provide: 'repositories and the Hub',
  review: 'approve, reject and waive',
  policy: 'set the namespace’s policy',
  admin: 'everything',
};

export function GrantList({ grants }: { grants: Grant[] }): ReactNode {
  if (grants.length === 0) return <span className="muted">Public packages only</span>;
  return (
    <span className="row tight">
      {grants.map(({ permission, namespace }) => (
        <Badge key={`${permission} ${namespace}`}>
          {permission} {namespace ? `in ${namespace}` : 'everywhere'}
        </Badge>
      ))}
    </span>
  );
}

export function GrantEditor({ legend, initial }: { legend: string; initial: Grant[] }): ReactNode {
  const [rows, setRows] = useState(() => initial.map((grant, key) => ({ ...grant, key })));
  const last = rows.at(-1);
  const add = (): void =>
    setRows([...rows, { permission: 'read', namespace: last?.namespace ?? null, key: (last?.key ?? 0) + 1 }]);
  return (
    <fieldset className="stack tight">
      <legend>{legend}</legend>
      {rows.map((row) => (
        <div key={row.key} className="grant-row">
          <select name="permission" aria-label="Permission" defaultValue={row.permission}>
            {PERMISSIONS.map((permission) => (
              <option key={permission} value={permission}>
                {permission}: {MEANINGS[permission]}
              </option>
            ))}
          </select>
          <input
            name="scope"
            aria-label="In namespace"
            placeholder="all namespaces"
            defaultValue={row.namespace ?? ''}
            {...NAME_RULE}
          />
          <button
            type="button"
            className="icon-button"
            aria-label="Remove this permission"
            onClick={() => setRows(rows.filter((other) => other !== row))}
          >
            <X />
          </button>
        </div>
      ))}
      <div>
        <button type="button" className="button small" onClick={add}>
          <Plus /> Add a permission
        </button>
      </div>
    </fieldset>
  );
}

export function readGrants(values: FormValues): Grant[] {
  const scopes = values.all('scope');
  return values.all('permission').map((permission, index) => ({
    permission: permission as Permission,
    namespace: scopes[index]?.trim() || null,
  }));
}
