import type { ServerResponse } from 'node:http';
import type { Socket } from 'node:net';

/** A response body on its way. Every step ends: flushed (true), or with the client gone or stalled (false). */
export class Transfer {
  readonly #socket: Socket;
  readonly #response: ServerResponse;
  readonly #timeoutMs: number;

  constructor(socket: Socket, response: ServerResponse, timeoutMs: number) {
    this.#socket = socket;
    this.#response = response;
    this.#timeoutMs = timeoutMs;
  }

  write(chunk: Uint8Array): Promise<boolean> {
    return this.#step((done) => this.#response.write(chunk, done));
  }

  end(chunk?: Uint8Array): Promise<boolean> {
    return this.#step((done) => this.#response.end(chunk, done));
  }

  abort(): void {
    this.#socket.destroy();
  }

  #step(send: (done: () => void) => void): Promise<boolean> {
    const socket = this.#socket;
    if (socket.destroyed) return Promise.resolve(false);
    return new Promise((resolve) => {
      const timer = setTimeout(() => this.abort(), this.#timeoutMs);
      // Node calls back for a cancelled write too, so the socket has the last word.
      const done = (): void => {
        clearTimeout(timer);
        socket.off('close', done);
        resolve(!socket.destroyed && !socket.errored);
      };
      socket.on('close', done);
      send(done);
    });
  }
}
