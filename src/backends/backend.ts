/** What every driver offers besides its own work. */
export interface Backend {
  /** Whether other replicas see the same state. */
  readonly shared: boolean;
  /** Resolves if the backend answers now; else throws its `…_UNAVAILABLE` error within a few seconds. */
  check(): Promise<void>;
  close(): Promise<void>;
}
