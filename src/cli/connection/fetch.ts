import { setTimeout as sleep } from 'node:timers/promises';
import { RegistryError } from '../../formats/api/errors.ts';
import { warn } from '../terminal/output.ts';
import { readWhole, send, SilenceError, type Answer, type Exchange } from './send.ts';

const RETRY_DELAYS_MS = [150, 500, 1_200];
const PASSING_STATUSES = [408, 500, 502, 503, 504];
/** These are 503, but no retry will change them. */
const LASTING_FAULTS = /PUBLIC_REGISTRY_DISABLED|REGISTRY_TOPOLOGY_UNREADY/;
const REDIRECT_STATUSES = [301, 302, 303, 307, 308];
const MAX_REDIRECTS = 5;
const MAX_RATE_LIMIT_WAITS = 30;
const LONGEST_WAIT_SECONDS = 15 * 60;

let announcedWaitUntil = 0;

/** A `fetch` that waits out rate limits, retries reads, uses proxies and keeps a token to its origin. */
export async function patientFetch(url: string, init: RequestInit): Promise<Response> {
  const headers = { 'user-agent': 'skillreg', ...(init.headers as Record<string, string>) };
  let exchange: Exchange = { url: new URL(url), method: init.method ?? 'GET', headers, body: init.body };
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const answer = await sendWithinLimits(exchange);
    const { location } = answer.headers;
    if (!location || !REDIRECT_STATUSES.includes(answer.status)) return toResponse(answer);
    exchange = redirected(exchange, new URL(location, exchange.url));
  }
  throw new Error('too many redirects');
}

function redirected(exchange: Exchange, url: URL): Exchange {
  if (url.origin === exchange.url.origin) return { ...exchange, url };
  // A write's body may hold a credential too, and plain HTTP would undo what HTTPS was chosen for.
  if (exchange.method !== 'GET' || ![exchange.url.protocol, 'https:'].includes(url.protocol)) {
    throw new RegistryError('INVALID_RESPONSE', `${exchange.url.origin} redirects to ${url.origin}.`, {
      hint: 'If the registry has moved there, use that address.',
    });
  }
  const headers = { ...exchange.headers };
  delete headers.authorization;
  return { ...exchange, url, headers };
}

async function sendWithinLimits(exchange: Exchange): Promise<Answer> {
  for (let waits = 0; ; waits++) {
    const answer = await sendWithRetries(exchange);
    if (answer.status !== 429 || waits === MAX_RATE_LIMIT_WAITS) return answer;
    const seconds = secondsToWait(answer.headers['retry-after']);
    if (seconds > LONGEST_WAIT_SECONDS) return answer;
    announceWait(seconds, 'authorization' in exchange.headers);
    await sleep(seconds * 1000);
  }
}

/** `Retry-After` is a number of seconds or a date. */
function secondsToWait(retryAfter = ''): number {
  const seconds = /^\d+$/.test(retryAfter)
    ? Number(retryAfter)
    : (Date.parse(retryAfter) - Date.now()) / 1000;
  return seconds > 1 ? Math.ceil(seconds) : 1;
}

/** Parallel requests meet the same limit; one message stands for all of them. */
function announceWait(seconds: number, hasToken: boolean): void {
  const until = Date.now() + seconds * 1000;
  if (until < announcedWaitUntil + 1000) return;
  announcedWaitUntil = until;
  const hint = hasToken ? '' : ' A token lifts the limit: run `skillreg login`.';
  warn(`The registry's rate limit is reached; waiting ${seconds} s.${hint}`);
}

async function sendWithRetries(exchange: Exchange): Promise<Answer> {
  for (const delay of exchange.method === 'GET' ? RETRY_DELAYS_MS : []) {
    try {
      const answer = await send(exchange);
      if (!isPassingFault(answer)) return answer;
    } catch (error) {
      if (error instanceof SilenceError) throw error;
    }
    await sleep(delay);
  }
  return send(exchange);
}

function isPassingFault({ status, body }: Answer): boolean {
  return PASSING_STATUSES.includes(status) && Buffer.isBuffer(body) && !LASTING_FAULTS.test(body.toString());
}

/** Only what the client and the installer read of a Response. The real class takes 40 ms to load. */
function toResponse({ status, body }: Answer): Response {
  const stream = Buffer.isBuffer(body) ? [body] : body;
  const json = async (): Promise<unknown> =>
    JSON.parse(new TextDecoder().decode(Buffer.isBuffer(body) ? body : await readWhole(body)));
  return { ok: status >= 200 && status < 300, status, json, body: stream } as unknown as Response;
}
