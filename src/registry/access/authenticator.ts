import { LRUCache } from 'lru-cache';
import type { Database, Sql } from '../../backends/database/database.ts';
import type { Row } from '../../backends/database/tables.ts';
import { sha256Hex } from '../../formats/digest.ts';
import { commonGrants, type Grant } from '../../formats/permissions.ts';
import { viewerOf, type Viewer } from '../catalog/gate.ts';
import type { Actor } from './actor.ts';

/** A user, as far as the token they showed allows. */
export interface Caller extends Actor {
  userId: number;
  singleSignOn: boolean;
  token: Pick<Row<'tokens'>, 'id' | 'kind' | 'parentId' | 'grants' | 'expiresAt'>;
  viewer: Viewer;
}

export function isCurrent({ token }: Caller): boolean {
  return token.expiresAt === null || token.expiresAt > Date.now();
}

/** What a token may do now: what its user may, as far as it was not narrowed. */
export function grantsOf({ grants, userGrants }: { grants: string | null; userGrants: string }): Grant[] {
  const held = JSON.parse(userGrants) as Grant[];
  return grants === null ? held : commonGrants(held, JSON.parse(grants) as Grant[]);
}

export async function findCaller(sql: Sql, secret: string): Promise<Caller | undefined> {
  const row = await sql
    .selectFrom('tokens')
    .innerJoin('users', 'users.id', 'tokens.userId')
    .select(['tokens.id', 'kind', 'parentId', 'tokens.grants', 'expiresAt', 'userId'])
    .select(['users.name', 'users.grants as userGrants', 'externalId'])
    .where('hash', '=', sha256Hex(secret))
    .executeTakeFirst();
  if (!row) return undefined;
  const { userId, name, userGrants, externalId, ...token } = row;
  const grants = grantsOf({ grants: token.grants, userGrants });
  return { userId, name, grants, singleSignOn: externalId !== null, token, viewer: viewerOf(grants) };
}

/** Tells who a secret belongs to. Answers are kept for one generation, which any change of access ends. */
export class Authenticator {
  readonly #known = new LRUCache<string, { caller: Caller; generation: number }>({ max: 10_000 });
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  async identify(secret: string, generation: number): Promise<Caller | undefined> {
    const known = this.#known.get(secret);
    if (known?.generation === generation) return isCurrent(known.caller) ? known.caller : undefined;
    const caller = await findCaller(this.#database.sql, secret);
    if (caller) this.#known.set(secret, { caller, generation });
    else this.#known.delete(secret);
    return caller && isCurrent(caller) ? caller : undefined;
  }

  /** Only for reporting on a registry whose database is down, when nobody can be looked up. */
  lastKnown(secret: string): Caller | undefined {
    const caller = this.#known.get(secret)?.caller;
    return caller && isCurrent(caller) ? caller : undefined;
  }
}
