import type { Sql } from '../../backends/database/database.ts';
import type { Row } from '../../backends/database/tables.ts';
import { chooseVersion, type VersionChoice } from '../../formats/versions.ts';
import type { Actor } from '../access/actor.ts';
import { clearanceOf } from '../review/clearance.ts';
import { policyOf, type Policy } from '../review/policy.ts';
import type { SoundItem } from '../sources/find.ts';

export interface PublishRequest {
  sourceItemId: number;
  version?: string | null;
  channel?: string;
  changelog?: string | null;
}

const PAST_COLUMNS = ['id', 'version', 'precedence', 'status', 'candidateDigest', 'signatureKeyId'] as const;

export interface Plan extends VersionChoice<Pick<Row<'versions'>, (typeof PAST_COLUMNS)[number]>> {
  policy: Policy;
  approvals: Row<'decisions'>[];
}

/**
 * Decides whether, and as which version, an item may be published. It runs twice: before the artifact is built,
 * and again in the transaction that stores it, where its answer holds.
 */
export async function planRelease(
  sql: Sql,
  actor: Actor,
  item: SoundItem,
  request: PublishRequest,
): Promise<Plan> {
  const history = await sql
    .selectFrom('versions')
    .select(PAST_COLUMNS)
    .where('packageId', '=', item.packageId)
    .orderBy('id')
    .execute();
  const { kind, candidateDigest, declaredVersion: declared } = item;
  const choice = chooseVersion(
    { kind, candidateDigest, declared, given: request.version ?? undefined },
    history,
  );
  const policy = await policyOf(sql, item.packageNamespace);
  if (choice.existing) return { ...choice, policy, approvals: [] };
  const { approvals, refusal } = await clearanceOf(sql, item, policy, actor.userId);
  if (refusal) throw refusal;
  return { ...choice, policy, approvals };
}
