import type { Sql } from '../../backends/database/database.ts';
import { flag, type Row } from '../../backends/database/tables.ts';
import * as field from '../../formats/api/fields.ts';
import { parseOrRefuse } from '../../formats/api/parse.ts';
import { RECORD_INPUTS, type RecordValues } from '../../formats/api/record-inputs.ts';
import { authorize, authorizeRecord, type Actor } from '../access/actor.ts';
import { audit } from '../access/audit.ts';
import type { Registry } from '../registry.ts';

export type Policy = RecordValues<'skillRegistryNamespaces'>;

const DEFAULT_POLICY = RECORD_INPUTS.skillRegistryNamespaces.parse({});

export function presentPolicy({ review, autoPublish, defaultVisibility }: Row<'namespaces'>): Policy {
  return { review, autoPublish: autoPublish === 1, defaultVisibility };
}

export async function policiesOf(sql: Sql, namespaces: string[]): Promise<(namespace: string) => Policy> {
  const rows = await sql
    .selectFrom('namespaces')
    .selectAll()
    .where('name', 'in', [...new Set(namespaces)])
    .execute();
  const policies = new Map(rows.map((row) => [row.name, presentPolicy(row)]));
  return (namespace) => policies.get(namespace) ?? DEFAULT_POLICY;
}

/** `key` is the namespace's name, or the id of its record. Returns that id. */
export function updatePolicy(
  { database }: Registry,
  actor: Actor,
  key: unknown,
  patch: Record<string, unknown>,
): Promise<number> {
  const { name: named, ...changes } = patch;
  return database.write(async (sql) => {
    const name = named === undefined ? await namespaceOf(sql, actor, key) : parseName(named);
    authorize(actor, 'policy', name);
    const merged = { ...(await policiesOf(sql, [name]))(name), ...changes };
    const policy = parseOrRefuse(RECORD_INPUTS.skillRegistryNamespaces, merged, 'INVALID_MANIFEST');
    const columns = { ...policy, autoPublish: flag(policy.autoPublish) };
    await audit(sql, actor, { action: 'namespace.update', namespace: name, subject: name, detail: policy });
    const { id } = await sql
      .insertInto('namespaces')
      .values({ name, ...columns })
      .onConflict((conflict) => conflict.column('name').doUpdateSet(columns))
      .returning('id')
      .executeTakeFirstOrThrow();
    return id;
  });
}

function parseName(name: unknown): string {
  return parseOrRefuse(field.namespace, name, 'INVALID_REQUEST');
}

/** A name may be all digits too; such a key counts as an id where a record has that id. */
async function namespaceOf(sql: Sql, actor: Actor, key: unknown): Promise<string> {
  const id = field.id.safeParse(key).data;
  if (id === undefined) return parseName(key);
  const row = await sql
    .selectFrom('namespaces')
    .select('name as namespace')
    .where('id', '=', id)
    .executeTakeFirst();
  if (!row && typeof key === 'string') return parseName(key);
  return authorizeRecord(actor, 'policy', row, ['NOT_FOUND', 'There is no such namespace.']).namespace;
}
