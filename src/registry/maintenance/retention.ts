import type { Registry } from '../registry.ts';
import { DAY } from '../time.ts';

/** Deletes one batch each of old download rows, old runs, and expired sessions and links. Counts stay. */
export async function pruneOldRows(
  { database, config }: Registry,
  now: number,
): Promise<{ deleted: number; more: boolean }> {
  const before = now - config.DOWNLOAD_RETENTION_DAYS * DAY;
  const limit = config.MAINTENANCE_BATCH_SIZE;
  const results = await database.write(async (sql) => [
    await sql
      .deleteFrom('downloads')
      .where('id', 'in', sql.selectFrom('downloads').select('id').where('at', '<', before).limit(limit))
      .returning('id')
      .execute(),
    await sql
      .deleteFrom('syncRuns')
      .where(
        'id',
        'in',
        sql.selectFrom('syncRuns').select('id').where('finishedAt', '<', before).limit(limit),
      )
      .returning('id')
      .execute(),
    await sql
      .deleteFrom('tokens')
      .where(
        'id',
        'in',
        sql
          .selectFrom('tokens')
          .select('id')
          .where('kind', 'in', ['session', 'link'])
          .where('expiresAt', '<', now)
          .limit(limit),
      )
      .returning('id')
      .execute(),
  ]);
  return { deleted: results.flat().length, more: results.some(({ length }) => length === limit) };
}
