// Browser sessions and sign-in links are tokens of their own kinds, and end with the token they came from.
import type { Sql } from '../../backends/database/database.ts';
import { RegistryError } from '../../formats/api/errors.ts';
import type { Grant } from '../../formats/permissions.ts';
import type { Registry } from '../registry.ts';
import { HOUR, MINUTE } from '../time.ts';
import { SYSTEM } from './actor.ts';
import { audit } from './audit.ts';
import { findCaller, isCurrent, type Caller } from './authenticator.ts';
import { issueToken } from './tokens.ts';
import { insertUser, isNameTaken } from './users.ts';

export const SESSION_LIFE = 12 * HOUR;
const LINK_LIFE = 15 * MINUTE;

interface Issued {
  secret: string;
  expiresAt: number;
}

async function derive(sql: Sql, caller: Caller, kind: 'session' | 'link'): Promise<Issued> {
  const { token, userId } = caller;
  const parentId = token.parentId ?? token.id;
  const parent = await sql
    .selectFrom('tokens')
    .select('expiresAt')
    .where('id', '=', parentId)
    .executeTakeFirst();
  if (!parent) throw new RegistryError('AUTHENTICATION_REQUIRED', 'The token has been removed.');
  const life = kind === 'link' ? LINK_LIFE : SESSION_LIFE;
  const expiresAt = Math.min(Date.now() + life, parent.expiresAt ?? Infinity);
  const { secret } = await issueToken(sql, { userId, kind, parentId, grants: token.grants, expiresAt });
  return { secret, expiresAt };
}

export function createLink({ database }: Registry, caller: Caller): Promise<Issued> {
  return database.write((sql) => derive(sql, caller, 'link'));
}

/** Returns the new session's secret, or undefined if the token or code is no good. A code works once. */
export function signIn(
  { database }: Registry,
  proof: { token: string } | { code: string },
): Promise<string | undefined> {
  return database.write(async (sql) => {
    const caller = await findCaller(sql, 'code' in proof ? proof.code : proof.token);
    const kinds = 'code' in proof ? ['link'] : ['api', 'configured'];
    if (!caller || !isCurrent(caller) || !kinds.includes(caller.token.kind)) return undefined;
    if ('code' in proof) await sql.deleteFrom('tokens').where('id', '=', caller.token.id).execute();
    await audit(sql, caller, { action: 'session.signIn', namespace: null, subject: caller.name });
    return (await derive(sql, caller, 'session')).secret;
  });
}

export async function signOut({ database }: Registry, { token }: Caller): Promise<void> {
  if (token.kind !== 'session') return;
  await database.publishChange((sql) => sql.deleteFrom('tokens').where('id', '=', token.id).execute());
}

export interface ExternalIdentity {
  /** Issuer and subject. Never the name or address, which a provider may hand to someone else. */
  externalId: string;
  preferredName: string;
  grants: Grant[];
}

/** Creates the user at their first sign-in, and sets their permissions anew at each. */
export function signInExternal({ database }: Registry, identity: ExternalIdentity): Promise<string> {
  const { externalId, preferredName, grants } = identity;
  return database.publishChange(async (sql) => {
    const known = await sql
      .updateTable('users')
      .set({ grants: JSON.stringify(grants) })
      .where('externalId', '=', externalId)
      .returningAll()
      .executeTakeFirst();
    const user =
      known ??
      (await insertUser(sql, SYSTEM, { name: await freeName(sql, preferredName), grants }, externalId));
    const actor = { userId: user.id, name: user.name, grants };
    await audit(sql, actor, {
      action: 'session.signIn',
      namespace: null,
      subject: user.name,
      detail: { grants },
    });
    const session = await issueToken(sql, {
      userId: user.id,
      kind: 'session',
      expiresAt: Date.now() + SESSION_LIFE,
    });
    return session.secret;
  });
}

async function freeName(sql: Sql, preferred: string): Promise<string> {
  let name = preferred;
  for (let suffix = 2; await isNameTaken(sql, name); suffix++) name = `${preferred}-${suffix}`;
  return name;
}
