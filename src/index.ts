// `skill-registry`
import { start, type RunningServer, type ServerOptions } from './server/start.ts';

export { RegistryError } from './formats/api/errors.ts';
export type { RunningServer, ServerOptions };

/** Migrates the database and serves a registry in this process, as `skillreg serve` does. */
export async function startServer(options: ServerOptions = {}): Promise<RunningServer> {
  const [server] = await start(options);
  return server;
}
