import type { z } from 'zod';
import { RegistryError } from '../../formats/api/errors.ts';
import { describeFaults } from '../../formats/api/parse.ts';

/** Values are trimmed and blank ones are absent; but a blank `limit` is a fault, never a default. */
export function parseParameters<S extends z.ZodType>(schema: S, query: unknown): z.output<S> {
  const given: Record<string, unknown> = {};
  for (const [name, raw] of Object.entries(query as Record<string, unknown>)) {
    const value = typeof raw === 'string' && name !== 'path' ? raw.trim() : raw;
    if (value !== '' || name === 'limit') given[name] = value;
  }
  const parsed = schema.safeParse(given);
  if (parsed.success) return parsed.data;
  const isAtFault = (name: string): boolean => parsed.error.issues.some(({ path }) => path[0] === name);
  const code = isAtFault('limit')
    ? 'INVALID_LIMIT'
    : isAtFault('cursor')
      ? 'INVALID_CURSOR'
      : 'INVALID_REQUEST';
  throw new RegistryError(code, describeFaults(parsed.error));
}
