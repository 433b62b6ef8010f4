import BetterSqlite from 'better-sqlite3';
import {
  SqliteDialect,
  type CompiledQuery,
  type DatabaseConnection,
  type Dialect,
  type Driver,
  type QueryResult,
} from 'kysely';
import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import { databaseUnavailable } from './assemble.ts';

const CACHED_STATEMENTS = 500;
const OUTAGE = /^SQLITE_(BUSY|FULL|IOERR|CANTOPEN|READONLY|NOMEM|CORRUPT|NOTADB|PROTOCOL)/;

/** Unlike Kysely's own driver, this one keeps prepared statements and begins transactions as a writer. */
export function sqliteDialect(file: BetterSqlite.Database): Dialect {
  const dialect = new SqliteDialect({ database: file });
  dialect.createDriver = () => new SingleConnection(file);
  return dialect;
}

/** better-sqlite3 binds every number as a float, and FTS5 cannot seek to a `rowid` that is one. */
function bindable(parameter: unknown): unknown {
  return Number.isSafeInteger(parameter) ? BigInt(parameter as number) : parameter;
}

/* eslint-disable @typescript-eslint/require-await -- Kysely expects promises; better-sqlite3 is synchronous. */
class SingleConnection implements Driver, DatabaseConnection {
  readonly #file: BetterSqlite.Database;
  readonly #statements = new LRUCache<string, BetterSqlite.Statement>({ max: CACHED_STATEMENTS });
  readonly #oneAtATime = pLimit(1);
  #release: (() => void) | undefined;

  constructor(file: BetterSqlite.Database) {
    this.#file = file;
  }

  async init(): Promise<void> {}

  acquireConnection(): Promise<DatabaseConnection> {
    return new Promise((acquired) => {
      void this.#oneAtATime(
        () =>
          new Promise<void>((release) => {
            this.#release = release;
            acquired(this);
          }),
      );
    });
  }

  async releaseConnection(): Promise<void> {
    this.#release?.();
  }

  async beginTransaction(): Promise<void> {
    // A reader that turned writer later would fail at once if another process had written in between.
    this.#run(this.#file.readonly ? 'begin' : 'begin immediate');
  }

  async commitTransaction(): Promise<void> {
    this.#run('commit');
  }

  async rollbackTransaction(): Promise<void> {
    // On a full disk SQLite has already rolled back.
    if (this.#file.inTransaction) this.#run('rollback');
  }

  async executeQuery<R>({ sql, parameters }: CompiledQuery): Promise<QueryResult<R>> {
    return this.#run(sql, parameters.map(bindable));
  }

  streamQuery(): never {
    throw new Error('A stream would hold the only connection; read in pages.');
  }

  async destroy(): Promise<void> {
    await this.#oneAtATime(() => this.#file.close());
  }

  #run<R>(sql: string, parameters: readonly unknown[] = []): QueryResult<R> {
    try {
      let statement = this.#statements.get(sql);
      if (!statement) this.#statements.set(sql, (statement = this.#file.prepare(sql)));
      if (statement.reader) return { rows: statement.all(parameters) as R[] };
      return { rows: [], numAffectedRows: BigInt(statement.run(parameters).changes) };
    } catch (error) {
      if (!(error instanceof BetterSqlite.SqliteError && OUTAGE.test(error.code))) throw error;
      throw databaseUnavailable(error, { full: error.code === 'SQLITE_FULL' });
    }
  }
}
