import { checkBlobs } from '../../../registry/maintenance/fsck.ts';
import type { Outcome } from '../../command.ts';
import { withProgress } from '../../terminal/progress.ts';
import { lines, plural, symbol } from '../../terminal/text.ts';
import { withRegistry } from './with-registry.ts';

export async function fsck(): Promise<Outcome> {
  const { checked, problems } = await withRegistry((registry) =>
    withProgress('Hashing blobs', undefined, () => checkBlobs(registry)),
  );
  const ok = problems.length === 0;
  const text = lines(
    ...problems.map(
      ({ digest, problem, usedBy }) =>
        `${symbol.failed} ${digest} is ${problem}; used by ${usedBy.join(', ') || 'nothing'}`,
    ),
    ok
      ? `${symbol.ok} ${plural(checked, 'blob')} checked; all are intact.`
      : `${problems.length} of ${plural(checked, 'blob')} damaged. \`skillreg publish PACKAGE\` repairs one from the same content.`,
  );
  return { data: { ok, checked, problems }, text, failed: !ok };
}
