import type { Compilable, CompiledQuery } from 'kysely';
import { LRUCache } from 'lru-cache';
import type { Sql } from './database.ts';

const MAX_QUERIES = 500;
/** No real parameter begins with this. */
const PLACEHOLDER = '\0';

const compiledFor = new WeakMap<Sql, LRUCache<string, CompiledQuery>>();

/**
 * Runs a hot query whose SQL is built only once: building it costs as much as running it. `build` is called with
 * placeholders for `values`, so it may only pass them on. Whatever else shapes the query must be part of `key`.
 */
export async function runPrecompiled<V extends Record<string, string | number>, R>(
  sql: Sql,
  key: string,
  values: V,
  build: (placeholders: V) => Compilable<R>,
): Promise<R[]> {
  let queries = compiledFor.get(sql);
  if (!queries) compiledFor.set(sql, (queries = new LRUCache({ max: MAX_QUERIES })));
  let query = queries.get(key);
  if (!query) {
    const placeholders = Object.fromEntries(Object.keys(values).map((name) => [name, PLACEHOLDER + name]));
    queries.set(key, (query = build(placeholders as V).compile()));
  }
  const parameters = query.parameters.map((parameter) =>
    typeof parameter === 'string' && parameter.startsWith(PLACEHOLDER)
      ? values[parameter.slice(1)]
      : parameter,
  );
  return (await sql.executeQuery<R>({ ...query, parameters })).rows;
}
