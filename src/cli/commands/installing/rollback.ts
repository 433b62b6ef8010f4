import { rollback as rollBackEntries } from '../../../installer/operations/rollback.ts';
import { isExactVersion } from '../../../installer/release.ts';
import type { Outcome } from '../../command.ts';
import { style } from '../../terminal/text.ts';
import { outcomeOf } from './report.ts';
import { changeProject, showingProgress, type SessionOptions } from './session.ts';

export function rollback(name: string, options: SessionOptions): Promise<Outcome> {
  return changeProject(options, async (session) => {
    const report = await showingProgress(session, (shown) =>
      rollBackEntries(shown, session.project.select([name])),
    );
    const loose = report.changes.find(({ entry }) => entry && !isExactVersion(entry.request))?.entry;
    return outcomeOf(
      report,
      () =>
        loose &&
        style.dim(
          `The next update moves it on again. To stay: skillreg install ${loose.name}@${loose.version}`,
        ),
    );
  });
}
