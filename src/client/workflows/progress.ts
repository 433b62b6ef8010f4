/** `wait`: another sync or publish holds the source. `fetch`: the run has not counted its packages yet. */
export type Step = 'upload' | 'wait' | 'fetch' | 'scan' | 'rename' | 'publish';

/** `total` is 0 for a step that has no count. */
export interface Progress {
  step: Step;
  done: number;
  total: number;
}

export type OnProgress = (progress: Progress) => void;
