import type { Sql } from '../../backends/database/database.ts';
import type { Actor } from './actor.ts';

export interface AuditEntry {
  action: string;
  namespace: string | null;
  subject: string;
  detail?: Record<string, unknown>;
}

/** Call it in the transaction that makes the change, so that neither exists without the other. */
export async function audit(sql: Sql, actor: Actor, ...entries: AuditEntry[]): Promise<void> {
  const rows = entries.map(({ detail = {}, ...entry }) => ({
    ...entry,
    at: Date.now(),
    actor: actor.name,
    detail: JSON.stringify(detail),
  }));
  await sql.insertInto('auditLog').values(rows).execute();
}
