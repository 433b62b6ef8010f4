import type { Problem } from '../../formats/api/errors.ts';
import type { RecordOf } from '../../formats/api/records.ts';
import type { Finding, Warning } from '../../formats/api/shapes.ts';

export type SourceItem = RecordOf<'skillRegistrySourceItems'>;

/** What became of one package's folder. */
export interface ItemReport {
  /** Null for a folder that never reached the registry. */
  id: string | null;
  /** `.` for the root. */
  path: string;
  package: string | null;
  state: SourceItem['state'];
  version?: string;
  candidateDigest?: string;
  warnings: Warning[];
  findings: Finding[];
  /** Why it is blocked or in conflict, or could not be published. */
  error?: Problem;
}

export interface Report {
  /** These three are null where no folder was fit to upload. */
  sourceId: string | null;
  runId: string | null;
  revision: string | null;
  items: ItemReport[];
}

/** A report, and what this very call changed. */
export interface Outcome {
  report: Report;
  /** How many records were given an export grant. */
  granted: number;
  /** The ids of the items that got a new version, and of those that got a new name. */
  published: string[];
  renamed: string[];
}

export function reportItem(item: SourceItem): ItemReport {
  return {
    id: item.id,
    path: item.externalKey,
    package: item.package,
    state: item.state,
    ...(item.state === 'published' && item.version !== null && { version: item.version }),
    ...(item.candidateDigest !== null && { candidateDigest: item.candidateDigest }),
    warnings: item.warnings,
    findings: item.findings,
    ...(item.error && item.state !== 'missing' && { error: item.error }),
  };
}

export function hasFailed(item: ItemReport): boolean {
  return item.state === 'blocked' || item.state === 'conflict' || item.error !== undefined;
}
