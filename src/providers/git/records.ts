import type { Row } from '../../backends/database/tables.ts';
import type { RecordOf } from '../../formats/api/records.ts';
import { presentGrant } from '../grants.ts';

export function presentRepository(row: Row<'gitRepositories'>): RecordOf<'gitRepositories'> {
  return {
    id: String(row.id),
    name: row.name,
    url: row.url,
    hasCredential: row.encryptedCredential !== null,
    ...presentGrant(row),
    createdAt: new Date(row.createdAt).toISOString(),
  };
}
