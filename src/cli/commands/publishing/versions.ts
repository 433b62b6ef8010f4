// What can happen to a package after it is published.
import type { RegistryClient } from '../../../client/client.ts';
import type { Visibility } from '../../../formats/api/shapes.ts';
import type { GlobalOptions, Outcome } from '../../command.ts';
import { connect } from '../../connection/connect.ts';
import { lines, oneLine, style, symbol } from '../../terminal/text.ts';
import { findVersion, requirePackageName, requireVersionReference } from './lookup.ts';

interface ReasonFlags extends GlobalOptions {
  reason?: string;
}

export function promote(reference: string, channel: string, flags: GlobalOptions): Promise<Outcome> {
  return change(reference, flags, (client, versionId) => client.admin('promote', { versionId, channel }), {
    state: `is in ${channel}`,
  });
}

export function deprecate(reference: string, flags: ReasonFlags & { undo?: boolean }): Promise<Outcome> {
  const { reason, undo } = flags;
  return change(
    reference,
    flags,
    (client, versionId) => client.admin('deprecate', { versionId, reason, undo }),
    undo
      ? { state: 'is no longer deprecated' }
      : { state: 'is deprecated', effect: 'It still installs, with a warning. --undo removes the mark.' },
  );
}

export function yank(reference: string, flags: ReasonFlags): Promise<Outcome> {
  const { reason } = flags;
  return change(reference, flags, (client, versionId) => client.admin('yank', { versionId, reason }), {
    state: 'is yanked',
    effect: 'Nobody can download it. Installed copies keep working, and `skillreg audit` reports them.',
  });
}

export function revoke(reference: string, flags: Required<ReasonFlags>): Promise<Outcome> {
  const { reason } = flags;
  return change(reference, flags, (client, versionId) => client.admin('revoke', { versionId, reason }), {
    state: 'is revoked',
    effect: 'Nobody can download it. Installed copies are quarantined at the next audit, install or update.',
  });
}

export function purge(reference: string, flags: GlobalOptions): Promise<Outcome> {
  return change(reference, flags, (client, versionId) => client.admin('purge', { versionId }), {
    state: 'is purged',
    effect:
      'Its number and advisory stay. A leaked secret is still in its source and in backups: replace it.',
  });
}

export async function visibility(name: string, value: Visibility, flags: GlobalOptions): Promise<Outcome> {
  requirePackageName(name);
  const client = await connect(flags);
  const data = await client.admin('setVisibility', { package: name, visibility: value });
  return { data, text: `${symbol.ok} ${style.bold(name)} is ${value}.` };
}

async function change(
  text: string,
  flags: GlobalOptions,
  act: (client: RegistryClient, versionId: string) => Promise<object>,
  { state, effect }: { state: string; effect?: string },
): Promise<Outcome> {
  const reference = requireVersionReference(text);
  const client = await connect(flags);
  const { id, package: name, version } = await findVersion(client, reference);
  const result = await act(client, id);
  return {
    data: { package: name, version, ...result },
    text: lines(
      `${symbol.ok} ${style.bold(oneLine(`${name}@${version}`))} ${state}.`,
      effect && style.dim(`  ${effect}`),
    ),
  };
}
