import type { Logger } from 'pino';
import { RegistryError } from '../formats/api/errors.ts';

/** Work that outlives its request, so that shutdown can wait for it. */
export class Background {
  readonly #running = new Set<Promise<unknown>>();
  readonly #log: Logger;

  constructor(log: Logger) {
    this.#log = log;
  }

  track(what: string, work: Promise<unknown>): void {
    const settled = work
      .catch((error: unknown) => {
        if (error instanceof RegistryError) this.#log.warn({ code: error.code }, `${what}: ${error.message}`);
        else this.#log.error({ err: error }, `${what} failed`);
      })
      .finally(() => this.#running.delete(settled));
    this.#running.add(settled);
  }

  async drain(): Promise<void> {
    while (this.#running.size > 0) await Promise.all(this.#running);
  }
}
