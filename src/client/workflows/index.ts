// Jobs of several requests, shared by the CLI and the web UI. Nothing here needs Node.
export { followRun, syncSource, type SyncRun } from './follow-run.ts';
export { expandGitHubLink } from './github-link.ts';
export { importRepository, type ImportOptions } from './import-repository.ts';
export type { OnProgress, Progress, Step } from './progress.ts';
export { publishItems } from './publish-items.ts';
export { pushPackages, type LocalPackage } from './push-packages.ts';
export { renameConflicts, slugsFor } from './rename-conflicts.ts';
export { hasFailed, reportItem } from './report.ts';
export type { ItemReport, Outcome, Report, SourceItem } from './report.ts';
export { takeIn, type IntakeOptions } from './take-in.ts';
export { whenFree } from './waiting.ts';
