import { Migrator, type Kysely, type Migration } from 'kysely';
import { RegistryError } from '../../formats/api/errors.ts';
import type { Sql } from './database.ts';
import { createTables } from './migrations/0001-tables.ts';
import type { SchemaDialect } from './migrations/dialect.ts';

/** Oldest first. A released migration never changes. */
const MIGRATIONS: Record<string, (db: Kysely<unknown>, dialect: SchemaDialect) => Promise<void>> = {
  '0001-tables': createTables,
};

export const MIGRATION_NAMES: readonly string[] = Object.keys(MIGRATIONS);

export async function migrate(sql: Sql, dialect: SchemaDialect): Promise<void> {
  const migrations: Record<string, Migration> = {};
  for (const [name, up] of Object.entries(MIGRATIONS)) {
    migrations[name] = { up: (db: Kysely<unknown>) => up(db, dialect) };
  }
  const migrator = new Migrator({ db: sql, provider: { getMigrations: () => Promise.resolve(migrations) } });
  const { error } = await migrator.migrateToLatest();
  if (error === undefined) return;
  await refuseNewerSchema(sql);
  throw error as Error;
}

function applied(sql: Sql) {
  return sql
    .withTables<{ kysely_migration: { name: string; timestamp: string } }>()
    .selectFrom('kysely_migration');
}

/** When this database was set up. A restored one is as young as its restore. */
export async function databaseCreatedAt(sql: Sql): Promise<number> {
  const first = await applied(sql).select('timestamp').orderBy('name').executeTakeFirstOrThrow();
  return Date.parse(first.timestamp);
}

async function refuseNewerSchema(sql: Sql): Promise<void> {
  const unknown = await applied(sql)
    .select('name')
    .where('name', 'not in', MIGRATION_NAMES)
    .executeTakeFirst()
    // Without the table there is no newer schema, and the migration's own error says more.
    .catch(() => undefined);
  if (!unknown) return;
  throw new RegistryError(
    'DATABASE_UNAVAILABLE',
    `The database was written by a newer release of skill-registry (migration ${unknown.name}).`,
    { hint: 'Run that release again, or restore a backup that this one made.' },
  );
}
