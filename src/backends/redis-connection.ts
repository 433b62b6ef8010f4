import { Redis } from 'ioredis';
import { RegistryError } from '../formats/api/errors.ts';
import type { Backend } from './backend.ts';

const KEY_PREFIX = 'skill-registry:';
const COMMAND_TIMEOUT_MS = 3_000;
const RECONNECT_DELAY_MS = 200;
/** Past this many, what an outage kept us from releasing is left to expire. */
const MAX_PENDING_RELEASES = 10_000;

/** A Lua script with its `KEYS` and `ARGV`. */
export interface Call {
  script: string;
  keys: string[];
  values?: (string | number)[];
}

/** Something held until it is released or expires. `take` returns 1 if it got it. */
interface Holding {
  take: Call;
  extend: Call;
  release: Call;
}

export interface RedisConnection {
  backend: Backend;
  run(call: Call): Promise<unknown>;
  tryHold(holding: Holding): Promise<{ extend(): Promise<void>; release(): Promise<void> } | undefined>;
}

/** Reconnects for ever; meanwhile calls fail with `code`. */
export function connectRedis(
  url: string,
  code: 'LOCKS_UNAVAILABLE' | 'RATE_LIMITER_UNAVAILABLE',
  message: string,
): RedisConnection {
  const redis = new Redis(url, {
    keyPrefix: KEY_PREFIX,
    connectTimeout: COMMAND_TIMEOUT_MS,
    commandTimeout: COMMAND_TIMEOUT_MS,
    // Drops a connection to a server that is frozen or gone, along with the commands piled up on it.
    socketTimeout: COMMAND_TIMEOUT_MS + 1_000,
    maxRetriesPerRequest: 0,
    autoResendUnfulfilledCommands: false,
    retryStrategy: () => RECONNECT_DELAY_MS,
    // After a failover we may be talking to what is now a replica.
    reconnectOnError: (error) => error.message.includes('READONLY'),
  });
  const pendingReleases = new Set<Call>();
  let connectionError: Error | undefined;

  redis.on('error', (error: Error) => (connectionError = error));
  redis.on('ready', () => {
    connectionError = undefined;
    for (const call of pendingReleases) void release(call);
  });

  async function run({ script, keys, values = [] }: Call): Promise<unknown> {
    try {
      return await redis.eval(script, keys.length, ...keys, ...values);
    } catch (error) {
      throw new RegistryError(code, message, {
        hint: 'Try again in a moment.',
        cause: connectionError ?? error,
      });
    }
  }

  async function release(call: Call): Promise<void> {
    try {
      await run(call);
      pendingReleases.delete(call);
    } catch {
      if (pendingReleases.size < MAX_PENDING_RELEASES) pendingReleases.add(call);
    }
  }

  return {
    backend: {
      shared: true,
      check: async () => void (await run({ script: 'return 1', keys: [] })),
      close: () => Promise.resolve(redis.disconnect()),
    },
    run,
    async tryHold(holding) {
      const taken = await run(holding.take).catch((error: unknown) => {
        // Redis may have run the command, or may yet, with nobody left to release what it took.
        void release(holding.release);
        throw error;
      });
      if (taken !== 1) return undefined;
      return {
        extend: async () => void (await run(holding.extend).catch(() => undefined)),
        release: () => release(holding.release),
      };
    },
  };
}
