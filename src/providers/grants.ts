import type { Expression, ExpressionBuilder, SqlBool } from 'kysely';
import { flag, type Row, type Tables } from '../backends/database/tables.ts';
import type { ExportScope } from './provider.ts';

type ProviderTable = 'gitRepositories' | 'skillDefinitions';
type GrantColumns = Pick<Row<ProviderTable>, keyof Grant>;

/** The fields that the records of both providers share. */
interface Grant {
  namespace: string | null;
  registryExportEnabled: boolean;
  registryExportPrivate: boolean;
}

/** What the `namespace` column holds for a record that has none. */
export const UNOWNED = '';

export function grantColumns(grant: Grant): GrantColumns {
  return {
    namespace: grant.namespace ?? UNOWNED,
    registryExportEnabled: flag(grant.registryExportEnabled),
    registryExportPrivate: flag(grant.registryExportPrivate),
  };
}

export function presentGrant(row: GrantColumns): Grant {
  return {
    namespace: row.namespace === UNOWNED ? null : row.namespace,
    registryExportEnabled: row.registryExportEnabled === 1,
    registryExportPrivate: row.registryExportPrivate === 1,
  };
}

/** The condition under which a record may hand out files. */
export function exportsTo(
  scope: ExportScope,
): (builder: ExpressionBuilder<Tables, ProviderTable>) => Expression<SqlBool> {
  const namespaces = scope.includeUnowned ? [scope.namespace, UNOWNED] : [scope.namespace];
  return (where) => where.and([where('registryExportEnabled', '=', 1), where('namespace', 'in', namespaces)]);
}
