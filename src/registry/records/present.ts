// Rows as the API sends them.
import type { Row } from '../../backends/database/tables.ts';
import type { Problem } from '../../formats/api/errors.ts';
import type { RecordOf } from '../../formats/api/records.ts';
import type { Finding, Warning } from '../../formats/api/shapes.ts';
import type { Item } from '../sources/find.ts';
import { isoTime } from '../time.ts';

export function presentSource(row: Row<'sources'>): RecordOf<'skillRegistrySources'> {
  const { name, providerType, namespace, syncPolicy, syncIntervalMinutes, status } = row;
  const idsAsText = (_: string, value: unknown): unknown =>
    typeof value === 'number' ? String(value) : value;
  return {
    id: String(row.id),
    name,
    providerType,
    namespace,
    providerConfig: JSON.parse(
      row.providerConfig,
      idsAsText,
    ) as RecordOf<'skillRegistrySources'>['providerConfig'],
    enabled: row.enabled === 1,
    syncPolicy,
    syncIntervalMinutes,
    status,
    lastResolvedRevision: row.lastResolvedRevision,
    lastSyncedAt: isoTime(row.lastSyncedAt),
    lastErrorCode: row.lastErrorCode,
    lastErrorMessage: row.lastErrorMessage,
    createdAt: isoTime(row.createdAt),
  };
}

export function presentItem(row: Item): RecordOf<'skillRegistrySourceItems'> {
  const error = row.error === null ? null : (JSON.parse(row.error) as Problem);
  return {
    id: String(row.id),
    sourceId: String(row.sourceId),
    packageId: row.packageId === null ? null : String(row.packageId),
    package: row.packageId === null ? null : `${row.packageNamespace}/${row.packageSlug}`,
    externalKey: row.externalKey,
    kind: row.kind,
    slug: row.slug,
    displayName: row.displayName,
    sourceRevision: row.sourceRevision,
    candidateDigest: row.candidateDigest,
    declaredVersion: row.declaredVersion,
    version: row.version,
    warnings: JSON.parse(row.warnings) as Warning[],
    findings: JSON.parse(row.findings) as Finding[],
    conflictCode: error?.code ?? null,
    error,
    state: row.state,
    updatedAt: isoTime(row.updatedAt),
  };
}

export function presentRun(row: Row<'syncRuns'>): RecordOf<'skillRegistrySyncRuns'> {
  return {
    id: String(row.id),
    sourceId: String(row.sourceId),
    triggerType: row.triggerType,
    status: row.status,
    resolvedRevision: row.resolvedRevision,
    discoveredCount: row.discoveredCount,
    processedCount: row.processedCount,
    changedCount: row.changedCount,
    conflictCount: row.conflictCount,
    blockedCount: row.blockedCount,
    missingCount: row.missingCount,
    errorCode: row.errorCode,
    errorMessage: row.errorMessage,
    startedAt: isoTime(row.startedAt),
    heartbeatAt: isoTime(row.heartbeatAt),
    finishedAt: isoTime(row.finishedAt),
  };
}
