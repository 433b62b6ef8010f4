// What import, push and sync share: their options, progress and result.
import {
  hasFailed,
  type IntakeOptions,
  type OnProgress,
  type Outcome as Intake,
  type Step,
} from '../../../client/workflows/index.ts';
import { usageError, type GlobalOptions, type Outcome } from '../../command.ts';
import { withProgress } from '../../terminal/progress.ts';
import { formatReport, type ReportView } from './report/format-report.ts';

export interface IntakeFlags extends GlobalOptions, Omit<IntakeOptions, 'onProgress'> {
  verbose?: boolean;
}

const STEP_LABELS: Record<Step, string> = {
  upload: 'Uploading',
  wait: 'Waiting for another sync or publish of this source',
  fetch: 'Fetching',
  scan: 'Scanning',
  rename: 'Renaming conflicts',
  publish: 'Publishing',
};

export function assertCoherent({ channel, publish }: IntakeFlags): void {
  if (channel && !publish) throw usageError('--channel says where to publish.', 'Add --publish.');
}

export function withSteps<T>(first: Step, work: (onProgress: OnProgress) => Promise<T>): Promise<T> {
  return withProgress(STEP_LABELS[first], undefined, (progress) =>
    work(({ step, done, total }) => progress.update({ label: STEP_LABELS[step], done, total })),
  );
}

export function presentIntake(intake: Omit<Intake, 'granted'>, view: ReportView): Outcome {
  const { report, published, renamed } = intake;
  return {
    data: report,
    text: formatReport(report.items, { ...view, published, renamed }),
    failed: report.items.some(hasFailed),
  };
}

export function shortRevision(revision: string | null): string {
  return revision?.replace(/^sha256:/, '').slice(0, 10) ?? '';
}
