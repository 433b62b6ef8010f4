// One HTTP exchange over node:http. The global fetch takes longer to start than the rest of `audit` to run.
import type { Agent, IncomingMessage } from 'node:http';
import { createRequire } from 'node:module';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { getProxyForUrl } from 'proxy-from-env';

const READ_SILENCE_MS = 20_000;
/** A sync or a publish answers only when it is done. */
const WRITE_SILENCE_MS = 30 * 60_000;
const MAX_JSON_BYTES = 128 * 1024 * 1024;

// Importing node:http as a module would also load the global fetch, through its lazy WebSocket export.
const require = createRequire(import.meta.url);
const proxyAgents = new Map<string, Agent>();

export interface Exchange {
  url: URL;
  method: string;
  headers: Record<string, string>;
  body: RequestInit['body'];
}

export interface Answer {
  status: number;
  headers: IncomingMessage['headers'];
  /** JSON and errors are read whole, so that one that breaks off can be asked for again. */
  body: Buffer | IncomingMessage;
}

/** The registry sent nothing for too long. Asking again would only multiply the wait. */
export class SilenceError extends Error {}

export async function send({ url, method, headers, body }: Exchange): Promise<Answer> {
  const http = require(url.protocol === 'https:' ? 'node:https' : 'node:http') as typeof import('node:http');
  const agent = await proxyAgentFor(url);
  const timeout = method === 'GET' ? readTimeout() : WRITE_SILENCE_MS;
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    let answered: IncomingMessage | undefined;
    const request = http.request(url, { method, headers, agent, timeout }, (message) => {
      clearTimeout(connecting);
      resolve((answered = message));
    });
    const giveUp = (waited: number): void => {
      const error = new SilenceError(`no answer for ${waited / 1000} s`);
      (answered ?? request).destroy(error);
      reject(error);
    };
    // A socket's own timeout covers neither a proxy that never connects nor, for a write, a dead host.
    const connecting = setTimeout(giveUp, readTimeout(), readTimeout()).unref();
    request.on('socket', (socket) => {
      if (socket.connecting) socket.once('connect', () => clearTimeout(connecting));
      else clearTimeout(connecting);
    });
    request.on('error', reject).on('timeout', () => giveUp(timeout));
    if (!body || typeof body === 'string') return void request.end(body);
    const form = new Response(body);
    request.setHeader('content-type', form.headers.get('content-type') ?? 'application/octet-stream');
    pipeline(Readable.from(form.body ?? []), request).catch(reject);
  });
  const status = response.statusCode ?? 0;
  const isContent = status === 200 && !response.headers['content-type']?.startsWith('application/json');
  return { status, headers: response.headers, body: isContent ? response : await readWhole(response) };
}

function readTimeout(): number {
  const setting = Number(process.env.SKILL_REGISTRY_CLIENT_TIMEOUT_MS);
  return setting > 0 ? Math.min(setting, WRITE_SILENCE_MS) : READ_SILENCE_MS;
}

export async function readWhole(response: IncomingMessage): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of response as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > MAX_JSON_BYTES) throw new Error(`its answer is longer than ${MAX_JSON_BYTES} bytes`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

async function proxyAgentFor(url: URL): Promise<Agent | undefined> {
  const proxy = getProxyForUrl(url.href);
  if (!proxy) return undefined;
  const ProxyAgent =
    url.protocol === 'https:'
      ? (await import('https-proxy-agent')).HttpsProxyAgent
      : (await import('http-proxy-agent')).HttpProxyAgent;
  const agent = proxyAgents.get(url.protocol) ?? new ProxyAgent(proxy, { keepAlive: true });
  proxyAgents.set(url.protocol, agent);
  return agent;
}
