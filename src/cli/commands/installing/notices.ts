import { homedir } from 'node:os';
import type { Notice } from '../../../installer/operations/recall.ts';
import { indent, lines, oneLine, style, symbol } from '../../terminal/text.ts';

const HEADLINES = {
  deprecated: [symbol.warning, 'is deprecated'],
  yanked: [symbol.warning, 'was yanked'],
  revoked: [symbol.failed, `was ${style.red('revoked')}`],
  unknown: [symbol.failed, "can't be vouched for"],
} as const;

function abbreviate(path: string): string {
  return path.startsWith(`${homedir()}/`) ? `~${path.slice(homedir().length)}` : path;
}

export function formatNotice(notice: Notice): string {
  const [mark, verb] = HEADLINES[notice.status];
  const label = style.bold(`${notice.package}@${notice.version}`);
  const details = lines(
    ...notice.quarantined.map(({ folder, to }) =>
      oneLine(`Quarantined ${folder} ${style.dim(`in ${abbreviate(to)}`)}`),
    ),
    ...notice.stuck.map(({ folder, reason }) =>
      style.red(oneLine(`Could not move ${folder}. Delete it yourself. (${reason})`)),
    ),
    notice.nearest &&
      `Nearest live version: ${style.cyan(`skillreg install ${notice.package}@${notice.nearest}`)}`,
  );
  return lines(
    `${mark} ${label} ${verb}${notice.reason ? `: ${oneLine(notice.reason)}` : '.'}`,
    details !== '' && indent(details),
  );
}
