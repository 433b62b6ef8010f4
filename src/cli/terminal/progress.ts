import { isTerminal, note, setStatus } from './output.ts';
import { oneLine, style, truncate, widthOf } from './text.ts';

const FRAMES = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const BAR_WIDTH = 24;
const FRAME_MS = 80;
const PLAIN_LINE_MS = 2_000;

export interface Progress {
  /** One more is done. */
  advance(detail?: string): void;
  update(state: { label?: string; done?: number; total?: number; detail?: string }): void;
}

interface State {
  label: string;
  done: number;
  total: number;
  detail: string;
}

/**
 * Shows progress on standard error while `work` runs: a bar on a terminal (a spinner until there is a
 * total), and elsewhere a plain line at the start and every few seconds in which something moved.
 */
export async function withProgress<T>(
  label: string,
  total: number | undefined,
  work: (progress: Progress) => Promise<T>,
): Promise<T> {
  const state: State = { label, done: 0, total: total ?? 0, detail: '' };
  const terminal = isTerminal(process.stderr);
  const draw = terminal ? barDrawer(state) : lineDrawer(state);
  const timer = setInterval(draw, terminal ? FRAME_MS : PLAIN_LINE_MS).unref();
  draw();
  try {
    return await work({
      advance: (detail = '') => Object.assign(state, { done: state.done + 1, detail }),
      update: (changes) => Object.assign(state, changes),
    });
  } finally {
    clearInterval(timer);
    setStatus('');
  }
}

function barDrawer(state: State): () => void {
  let frame = 0;
  return () => {
    const { label, done, total, detail } = state;
    const columns = (process.stderr.columns || 80) - 1;
    const filled = Math.round(BAR_WIDTH * Math.min(1, done / total));
    const bar =
      total > 1
        ? ` ${style.cyan('━'.repeat(filled))}${style.dim('─'.repeat(BAR_WIDTH - filled))} ${done}/${total}`
        : '';
    const head = `${style.cyan(FRAMES.charAt(frame++ % FRAMES.length))} ${oneLine(label)}${bar} `;
    setStatus(truncate(head + style.dim(truncate(oneLine(detail), columns - widthOf(head))), columns));
  };
}

function lineDrawer(state: State): () => void {
  let last = '';
  return () => {
    const line =
      oneLine(state.label) + (state.done > 0 && state.total ? `: ${state.done}/${state.total}` : '…');
    if (line !== last) note((last = line));
  };
}
