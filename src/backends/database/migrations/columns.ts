import type { ColumnDefinitionBuilder, CreateTableBuilder, Kysely, OnModifyForeignAction } from 'kysely';
import type { SchemaDialect } from './dialect.ts';

/** `?` allows null. */
type ColumnType = 'id' | 'integer' | 'integer?' | 'text' | 'text?';

export interface TablePlan {
  columns: Record<string, ColumnType>;
  /** For a table with no `id` column. */
  primaryKey?: string[];
  unique?: string[][];
  indexes?: string[][];
  /** By column: the table whose `id` it holds. */
  references?: Record<string, [table: string, onDelete?: OnModifyForeignAction]>;
}

export async function createTable(
  db: Kysely<unknown>,
  dialect: SchemaDialect,
  name: string,
  { columns, primaryKey, unique = [], indexes = [], references = {} }: TablePlan,
): Promise<void> {
  let table: CreateTableBuilder<string, string> = db.schema.createTable(name);
  for (const [column, type] of Object.entries(columns)) {
    const constrain = (builder: ColumnDefinitionBuilder): ColumnDefinitionBuilder => {
      if (type === 'id') return dialect.id(builder);
      return type.endsWith('?') ? builder : builder.notNull();
    };
    table = table.addColumn(column, type.startsWith('text') ? dialect.text : dialect.integer, constrain);
  }
  if (primaryKey) table = table.addPrimaryKeyConstraint(`${name}_pkey`, primaryKey);
  for (const [column, [target, onDelete = 'no action']] of Object.entries(references)) {
    table = table.addForeignKeyConstraint(`${name}_${column}_fkey`, [column], target, ['id'], (key) =>
      key.onDelete(onDelete),
    );
  }
  await table.execute();

  const indexOn = (keys: string[]) =>
    db.schema
      .createIndex([name, ...keys].join('_'))
      .on(name)
      .columns(keys);
  for (const keys of unique) await indexOn(keys).unique().execute();
  for (const keys of indexes) await indexOn(keys).execute();
}
