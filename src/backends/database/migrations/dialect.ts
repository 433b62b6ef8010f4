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
    // Every search reads the whole list of pending entries, so it is kept short.
    await sql`
      create index "listingTerms_terms" on "listingTerms" using gin (terms)
      with (gin_pending_list_limit = 256)`.execute(db);
    // Always true. The planner takes reading a row's terms to be nearly free, and so would walk the whole table in
    // page order for a rare term. Told the real cost, it does that only for common ones.
    await sql`
      create function cost_of_reading(tsvector) returns boolean
      language plpgsql stable cost 400 as 'begin return true; end'`.execute(db);
  },
};
