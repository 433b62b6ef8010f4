import { randomBytes } from 'node:crypto';
import type { Database } from '../backends/database/database.ts';

/** A secret that is made once and then shared by all replicas. */
export function sharedSecret(database: Database, key: string): Promise<string> {
  return database.write(async (sql) => {
    const stored = await sql.selectFrom('state').select('value').where('key', '=', key).executeTakeFirst();
    if (stored) return stored.value;
    const value = randomBytes(32).toString('base64url');
    await sql.insertInto('state').values({ key, value }).execute();
    return value;
  });
}
