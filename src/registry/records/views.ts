// For each resource: its rows, who may see them, and how they are sent.
import { sql as raw, type Expression } from 'kysely';
import type { Sql } from '../../backends/database/database.ts';
import type { ErrorCode } from '../../formats/api/errors.ts';
import type { RecordOf, Resource } from '../../formats/api/records.ts';
import type { Grant, Permission } from '../../formats/permissions.ts';
import { presentRepository } from '../../providers/git/records.ts';
import { presentDefinition } from '../../providers/hub/records.ts';
import { presentVersion } from '../catalog/present.ts';
import { presentPolicy } from '../review/policy.ts';
import { selectItems } from '../sources/find.ts';
import { isoTime } from '../time.ts';
import { presentItem, presentRun, presentSource } from './present.ts';

export interface View<R extends Resource, Row = never> {
  /**
   * Any of these permissions in the row's `namespace`; `admin` for all namespaces; or `own`: the row's `userId`
   * is the caller's, unless they are an admin.
   */
  visibleWith: readonly [Permission, ...Permission[]] | 'admin' | 'own';
  rows: (sql: Sql) => Expression<unknown>;
  present: (row: Row) => RecordOf<R>;
  /** The fields that are also columns of `rows`. */
  filters: readonly (keyof RecordOf<R> & string)[];
  absent?: ErrorCode;
  newestFirst?: boolean;
}

/** Only ties the type of `present` to that of `rows`. */
function view<R extends Resource, Row>(
  definition: Omit<View<R, NoInfer<Row>>, 'rows'> & { rows: (sql: Sql) => Expression<Row> },
): View<R> {
  return definition;
}

const packageName = raw<string>`packages.namespace || '/' || packages.slug`.as('package');
const GRANT_FILTERS = ['name', 'namespace', 'registryExportEnabled', 'registryExportPrivate'] as const;

export const VIEWS: { [R in Resource]: View<R> } = {
  gitRepositories: view({
    visibleWith: ['provide'],
    rows: (sql) => sql.selectFrom('gitRepositories').selectAll(),
    present: presentRepository,
    filters: ['url', ...GRANT_FILTERS],
  }),
  skillDefinitions: view({
    visibleWith: ['provide'],
    rows: (sql) => sql.selectFrom('skillDefinitions').selectAll(),
    present: presentDefinition,
    filters: ['title', 'language', ...GRANT_FILTERS],
  }),
  skillRegistrySources: view({
    visibleWith: ['read'],
    rows: (sql) => sql.selectFrom('sources').selectAll(),
    present: presentSource,
    filters: ['name', 'namespace', 'providerType', 'enabled', 'syncPolicy', 'status', 'lastErrorCode'],
    absent: 'SOURCE_NOT_FOUND',
  }),
  skillRegistrySourceItems: view({
    visibleWith: ['read'],
    rows: (sql) => selectItems(sql).select(packageName),
    present: presentItem,
    filters: [
      'sourceId',
      'packageId',
      'package',
      'externalKey',
      'kind',
      'slug',
      'displayName',
      'sourceRevision',
      'candidateDigest',
      'version',
      'state',
    ],
    absent: 'SOURCE_ITEM_NOT_FOUND',
  }),
  skillRegistrySyncRuns: view({
    visibleWith: ['read', 'sync'],
    rows: (sql) =>
      sql
        .selectFrom('syncRuns')
        .innerJoin('sources', 'sources.id', 'sourceId')
        .selectAll('syncRuns')
        .select('namespace'),
    present: presentRun,
    filters: ['sourceId', 'triggerType', 'status', 'errorCode'],
    absent: 'SYNC_RUN_NOT_FOUND',
    newestFirst: true,
  }),
  skillRegistryPackages: view({
    visibleWith: ['read'],
    rows: (sql) => sql.selectFrom('packages').selectAll(),
    present: ({ id, namespace, slug, kind, visibility, downloadCount, publishedAt }) => ({
      id: String(id),
      namespace,
      slug,
      kind,
      visibility,
      downloadCount,
      publishedAt: isoTime(publishedAt),
    }),
    filters: ['namespace', 'slug', 'kind', 'visibility', 'downloadCount'],
    absent: 'PACKAGE_NOT_FOUND',
  }),
  skillRegistryVersions: view({
    visibleWith: ['read'],
    rows: (sql) =>
      sql
        .selectFrom('versions')
        .innerJoin('packages', 'packages.id', 'packageId')
        .selectAll('versions')
        .select(['namespace', packageName]),
    present: (row) => ({
      id: String(row.id),
      packageId: String(row.packageId),
      package: row.package,
      ...presentVersion(row),
      status: row.status,
      statusReason: row.statusReason,
      candidateDigest: row.candidateDigest,
      purged: row.purged === 1,
    }),
    filters: [
      'packageId',
      'package',
      'version',
      'channel',
      'status',
      'runtime',
      'artifactDigest',
      'candidateDigest',
    ],
    absent: 'VERSION_NOT_FOUND',
  }),
  skillRegistryNamespaces: view({
    visibleWith: ['read', 'policy'],
    rows: (sql) => sql.selectFrom('namespaces').selectAll().select('name as namespace'),
    present: (row) => ({ id: String(row.id), name: row.name, ...presentPolicy(row) }),
    filters: ['name', 'review', 'autoPublish', 'defaultVisibility'],
  }),
  skillRegistryInstallations: view({
    visibleWith: ['read', 'install'],
    rows: (sql) =>
      sql
        .selectFrom('installations')
        .innerJoin('packages', 'packages.id', 'installations.packageId')
        .innerJoin('versions', 'versions.id', 'versionId')
        .selectAll('installations')
        .select(['namespace', 'version', packageName]),
    present: (row) => ({
      id: String(row.id),
      packageId: String(row.packageId),
      package: row.package,
      versionId: String(row.versionId),
      version: row.version,
      channel: row.channel,
      updatePolicy: row.updatePolicy,
      status: row.status,
      path: row.path,
      updatedAt: isoTime(row.updatedAt),
    }),
    filters: ['packageId', 'package', 'versionId', 'version', 'channel', 'updatePolicy', 'status', 'path'],
  }),
  skillRegistryAudit: view({
    visibleWith: 'admin',
    rows: (sql) => sql.selectFrom('auditLog').selectAll(),
    present: (row) => ({
      ...row,
      id: String(row.id),
      at: isoTime(row.at),
      detail: JSON.parse(row.detail) as Record<string, unknown>,
    }),
    filters: ['actor', 'action', 'namespace', 'subject'],
    newestFirst: true,
  }),
  users: view({
    visibleWith: 'admin',
    rows: (sql) => sql.selectFrom('users').selectAll(),
    present: (row) => ({
      id: String(row.id),
      name: row.name,
      grants: JSON.parse(row.grants) as Grant[],
      singleSignOn: row.externalId !== null,
      createdAt: isoTime(row.createdAt),
    }),
    filters: ['name'],
  }),
  tokens: view({
    visibleWith: 'own',
    rows: (sql) =>
      sql
        .selectFrom('tokens')
        .innerJoin('users', 'users.id', 'userId')
        .selectAll('tokens')
        .select('users.name as user')
        .where('kind', '=', 'api'),
    present: (row) => ({
      id: String(row.id),
      userId: String(row.userId),
      user: row.user,
      name: row.name,
      grants: row.grants === null ? null : (JSON.parse(row.grants) as Grant[]),
      expiresAt: isoTime(row.expiresAt),
      createdAt: isoTime(row.createdAt),
    }),
    filters: ['userId', 'user', 'name'],
  }),
};
