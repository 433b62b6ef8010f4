import type { Logger } from 'pino';
import { RegistryError } from '../formats/api/errors.ts';

type Abandon = () => Promise<void>;

/** Work that outlives its request, so that shutdown can wait for it. */
export class Background {
  /** Set at shutdown: work with many steps begins no further one. */
  isStopping = false;
  readonly #running = new Map<Promise<unknown>, { what: string; abandon?: Abandon }>();
  readonly #log: Logger;

  constructor(log: Logger) {
    this.#log = log;
  }

  /** `abandon` gives up what the work holds, if shutdown can't wait for its end. */
  track(what: string, work: Promise<unknown>, abandon?: Abandon): void {
    const settled = this.#logFailure(what, work).finally(() => this.#running.delete(settled));
    this.#running.set(settled, { what, abandon });
  }

  async drain(): Promise<void> {
    while (this.#running.size > 0) await Promise.all(this.#running.keys());
  }

  async abandon(): Promise<void> {
    await Promise.all(
      [...this.#running.values()].flatMap(({ what, abandon }) =>
        abandon ? this.#logFailure(what, abandon()) : [],
      ),
    );
  }

  #logFailure(what: string, work: Promise<unknown>): Promise<unknown> {
    return work.catch((error: unknown) => {
      if (error instanceof RegistryError)
        this.#log.warn({ code: error.code, err: error.cause }, `${what}: ${error.message}`);
      else this.#log.error({ err: error }, `${what} failed`);
    });
  }
}
