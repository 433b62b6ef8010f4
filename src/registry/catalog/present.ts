import type { Row } from '../../backends/database/tables.ts';
import type { Version } from '../../formats/api/shapes.ts';
import { isoTime } from '../time.ts';

export function presentVersion(row: Row<'versions'>): Version {
  return {
    version: row.version,
    channel: row.channel,
    runtime: row.runtime,
    entrypoint: row.entrypoint,
    manifestDigest: row.manifestDigest,
    artifactDigest: row.artifactDigest,
    registrySignature: row.registrySignature,
    signatureKeyId: row.signatureKeyId,
    publishedAt: isoTime(row.publishedAt),
    deprecated: row.status === 'deprecated' ? (row.statusReason ?? 'No reason was given.') : null,
  };
}
