// The rows of a new version. All of this runs in one transaction.
import type { Reference } from '../../backends/blobs/vault-types.ts';
import type { Sql } from '../../backends/database/database.ts';
import { flag, type Row } from '../../backends/database/tables.ts';
import type { PublishedVersion } from '../../formats/api/admin-actions.ts';
import type { Provenance } from '../../formats/api/shapes.ts';
import { DEFAULT_CHANNEL } from '../../formats/names.ts';
import type { Origin } from '../../providers/provider.ts';
import type { Actor } from '../access/actor.ts';
import { audit } from '../access/audit.ts';
import { loadDetails } from '../catalog/details.ts';
import { refreshListings } from '../catalog/listings.ts';
import { presentVersion } from '../catalog/present.ts';
import type { Registry } from '../registry.ts';
import { presentDecision } from '../review/clearance.ts';
import { packageNameOf, type SoundItem } from '../sources/find.ts';
import type { Artifact } from './artifacts.ts';
import type { Plan, PublishRequest } from './plan.ts';

export interface BuiltRelease {
  request: PublishRequest;
  item: SoundItem;
  plan: Plan;
  origin: Origin;
  artifact: Artifact;
}

export interface Commit {
  registry: Registry;
  sql: Sql;
  reference: Reference;
  actor: Actor;
  source: Row<'sources'>;
}

export async function commitRelease(commit: Commit, release: BuiltRelease): Promise<PublishedVersion> {
  const { sql } = commit;
  const { item, plan, artifact, request } = release;
  const version = plan.existing
    ? await sql
        .selectFrom('versions')
        .selectAll()
        .where('id', '=', plan.existing.id)
        .executeTakeFirstOrThrow()
    : await insertVersion(commit, release);
  // For a version that exists, this repairs its blobs.
  if (version.artifactDigest === artifact.columns.artifactDigest) {
    const digests = artifact.blobs.map(({ digest }) => digest);
    await commit.reference(sql, { ownerType: 'version', ownerId: version.id }, digests);
  }
  await sql
    .updateTable('sourceItems')
    .set({ state: 'published', version: version.version, updatedAt: Date.now() })
    .where('id', '=', item.id)
    .execute();

  const { manifest, changelog } = plan.existing
    ? await loadDetails(sql, version)
    : { manifest: { ...artifact.manifest }, changelog: request.changelog ?? null };
  const warnings = [...plan.warnings];
  if (request.channel !== undefined && request.channel !== version.channel) {
    const message = `This content is already ${version.version}, in the channel ${version.channel}; promote moves it.`;
    warnings.push({ code: 'CHANNEL_UNCHANGED', message });
  }
  const identity = { id: String(version.id), package: packageNameOf(item) };
  return { ...identity, ...presentVersion(version), manifest, changelog, created: !plan.existing, warnings };
}

async function insertVersion(commit: Commit, release: BuiltRelease): Promise<Row<'versions'>> {
  const { registry, sql, actor } = commit;
  const { item, plan, artifact, request, origin } = release;
  const { packageId, candidateDigest } = item;
  const { artifactDigest, manifestDigest } = artifact.columns;
  const packageName = packageNameOf(item);
  const publishedAt = Date.now();
  const version = await sql
    .insertInto('versions')
    .values({
      packageId,
      version: plan.version,
      precedence: plan.precedence,
      channel: request.channel ?? DEFAULT_CHANNEL,
      status: 'published',
      purged: 0,
      candidateDigest,
      publishedAt,
      ...artifact.columns,
      ...registry.keys.sign({ artifactDigest, manifestDigest, packageName, version: plan.version }),
    })
    .returningAll()
    .executeTakeFirstOrThrow();
  await sql
    .insertInto('versionDetails')
    .values({
      versionId: version.id,
      manifest: JSON.stringify(artifact.manifest),
      files: JSON.stringify(artifact.files),
      changelog: request.changelog ?? null,
      provenance: JSON.stringify(provenanceOf(commit, release)),
      provenanceIsPublic: flag(origin.isOpenToAll),
      findings: item.findings,
    })
    .execute();
  await refreshListings(registry.database, sql, await openPackage(sql, release, publishedAt));
  await audit(sql, actor, {
    action: 'version.publish',
    namespace: item.packageNamespace,
    subject: `${packageName}@${plan.version}`,
    detail: { channel: version.channel, artifactDigest, candidateDigest },
  });
  return version;
}

function provenanceOf({ source, actor }: Commit, { item, plan, origin }: BuiltRelease): Provenance {
  return {
    provider: source.providerType,
    repositoryUrl: origin.repositoryUrl,
    commit: source.providerType === 'git-manager' ? item.sourceRevision : null,
    path: item.externalKey,
    candidateDigest: item.candidateDigest,
    publishedBy: actor.userId === null ? null : actor.name,
    decisions: plan.approvals.map(presentDecision),
  };
}

/** Gives a new package its place and visibility. Private content also closes one that was public by default. */
async function openPackage(
  sql: Sql,
  { item, plan, origin }: BuiltRelease,
  now: number,
): Promise<Row<'packages'>> {
  const stored = await sql
    .selectFrom('packages')
    .selectAll()
    .where('id', '=', item.packageId)
    .executeTakeFirstOrThrow();
  const isFirst = stored.publishOrder === null;
  const byDefault = isFirst ? plan.policy.defaultVisibility : stored.visibility;
  const visibility = stored.visibilityChosen ? stored.visibility : origin.isPrivate ? 'private' : byDefault;
  return sql
    .updateTable('packages')
    .set((row) => ({
      visibility,
      ...(isFirst && {
        publishedAt: now,
        publishOrder: row
          .selectFrom('packages')
          .select((of) =>
            of(of.fn.coalesce(of.fn.max('publishOrder'), of.lit(0)), '+', of.lit(1)).as('next'),
          ),
      }),
    }))
    .where('id', '=', stored.id)
    .returningAll()
    .executeTakeFirstOrThrow();
}
