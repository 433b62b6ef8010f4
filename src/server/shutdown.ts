import type { Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import type { FastifyInstance } from 'fastify';
import type { Services } from './http/services.ts';

/** Under the 30 seconds that process managers commonly allow. */
const DRAIN_MS = 20_000;
const SWEEP_MS = 50;

/** Call this before the app listens. The result lets work finish, and writes what is still only in memory. */
export function prepareShutdown(
  app: FastifyInstance,
  { registry, downloads }: Services,
): () => Promise<void> {
  const { server } = app;
  const { background, log } = registry;
  const sockets = new Set<Socket>();
  server.on('connection', (socket) => {
    sockets.add(socket.once('close', () => sockets.delete(socket)));
  });

  function closeIdleConnections(): void {
    server.closeIdleConnections();
    // Browsers and proxies connect ahead of need, and Node counts such a connection as busy.
    for (const socket of sockets) if (socket.bytesRead === 0) socket.destroy();
  }

  return async () => {
    background.isStopping = true;
    const sweeper = setInterval(closeIdleConnections, SWEEP_MS);
    const isDrained = await Promise.race([
      app
        .close()
        .then(() => background.drain())
        .then(() => true),
      sleep(DRAIN_MS, false, { ref: false }),
    ]);
    clearInterval(sweeper);
    if (!isDrained) log.warn(`Shutdown ends the work that is unfinished after ${DRAIN_MS / 1_000} s.`);
    server.closeAllConnections();
    await Promise.all([
      background.abandon(),
      downloads.flush().catch((error: unknown) => log.error({ err: error }, 'Download counts were lost')),
    ]);
  };
}
