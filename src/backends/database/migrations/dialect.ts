import { sql, type ColumnDefinitionBuilder, type Kysely, type RawBuilder } from 'kysely';

/** What a migration must say differently to each database. */
export interface SchemaDialect {
  integer: RawBuilder<unknown>;
  /** Compared and sorted by its bytes, whatever the server's locale. */
  text: RawBuilder<unknown>;
  /** A primary key that counts up and is never reused. */
  id(column: ColumnDefinitionBuilder): ColumnDefinitionBuilder;
  createTermIndex(db: Kysely<unknown>): Promise<void>;
}

export const SQLITE_SCHEMA: SchemaDialect = {
  integer: sql`integer`,
  text: sql`text`,
  id: (column) => column.primaryKey().autoIncrement(),
  async createTermIndex(db) {
    await sql`
      create virtual table "listingTerms" using fts5(
        terms, content='', contentless_delete=1, detail=none, tokenize="ascii tokenchars '_'"
      )`.execute(db);
  },
};

export const POSTGRES_SCHEMA: SchemaDialect = {
  integer: sql`bigint`,
  text: sql`text collate "C"`,
  id: (column) => column.generatedByDefaultAsIdentity().primaryKey(),
  async createTermIndex(db) {
    await sql`create table "listingTerms" (rowid bigint primary key, terms tsvector not null)`.execute(db);
    await sql`create index "listingTerms_terms" on "listingTerms" using gin (terms)`.execute(db);
  },
};
