import { Readable } from 'node:stream';
import { failAsUnavailable } from './storage-error.ts';
import { withholdLast } from './verify.ts';

/** Larger content is uploaded as a stream of such pieces: its progress then shows, but it cannot be retried. */
export const PIECE_BYTES = 1024 * 1024;
const SILENCE_TIMEOUT_MS = 5_000;

/**
 * Aborts a request once the storage has kept us waiting too long. A socket's own timeout would not do: it also
 * counts the time in which a slow client keeps the storage waiting.
 */
export class Watchdog {
  readonly #controller = new AbortController();
  #timer: NodeJS.Timeout | undefined;

  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  start(): void {
    this.stop();
    this.#timer = setTimeout(() => this.abort(new Error('The storage fell silent.')), SILENCE_TIMEOUT_MS);
    this.#timer.unref();
  }

  stop(): void {
    clearTimeout(this.#timer);
  }

  abort(reason: unknown): void {
    this.#controller.abort(reason);
  }

  /** Waits for `answer`, but not past an abort. */
  async watch<T>(answer: Promise<T>): Promise<T> {
    this.start();
    try {
      return await new Promise<T>((resolve, reject) => {
        this.signal.onabort = () => reject(this.signal.reason as Error);
        answer.then(resolve, reject);
      });
    } finally {
      this.stop();
    }
  }
}

export function watched<T>(request: (options: { abortSignal: AbortSignal }) => Promise<T>): Promise<T> {
  const watchdog = new Watchdog();
  return watchdog.watch(request({ abortSignal: watchdog.signal }));
}

export function watchedDownload(body: Readable): Readable {
  async function* chunks(): AsyncGenerator<Buffer> {
    const watchdog = new Watchdog();
    const source = (body as AsyncIterable<Buffer>)[Symbol.asyncIterator]();
    for (;;) {
      const next = await watchdog.watch(source.next()).catch(failAsUnavailable);
      if (next.done) return;
      yield next.value;
    }
  }
  // An error that comes before the first read is raised by that read.
  body.on('error', () => undefined);
  return Readable.from(chunks(), { objectMode: false }).once('close', () => body.destroy());
}

export function watchedUpload(
  content: Uint8Array | AsyncIterable<Uint8Array>,
  watchdog: Watchdog,
  onFailure: (error: unknown) => void,
): Readable {
  async function* pieces(): AsyncGenerator<Uint8Array> {
    for await (const chunk of content instanceof Uint8Array ? [content] : content) {
      for (let start = 0; start < chunk.length; start += PIECE_BYTES) {
        yield chunk.subarray(start, start + PIECE_BYTES);
      }
    }
  }
  async function* body(): AsyncGenerator<Uint8Array> {
    try {
      watchdog.stop();
      // The storage commits on the last byte, so it must not get that while `content` can still throw.
      for await (const piece of withholdLast(pieces())) {
        watchdog.start();
        yield piece;
        watchdog.stop();
      }
      watchdog.start();
    } catch (error) {
      onFailure(error);
      watchdog.abort(error);
    }
  }
  return Readable.from(body(), { objectMode: false });
}
