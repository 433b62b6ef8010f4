import { createHash, hash } from 'node:crypto';

/** `sha256:` and 64 lower-case hex digits. */
export type Digest = `sha256:${string}`;

export function isDigest(text: string): text is Digest {
  return /^sha256:[0-9a-f]{64}$/.test(text);
}

export function sha256Hex(content: Uint8Array | string): string {
  return hash('sha256', content);
}

export function digestOf(content: Uint8Array | string): Digest {
  return `sha256:${sha256Hex(content)}`;
}

export async function digestOfStream(chunks: AsyncIterable<Uint8Array>): Promise<Digest> {
  const running = createHash('sha256');
  for await (const chunk of chunks) running.update(chunk);
  return `sha256:${running.digest('hex')}`;
}

export function hexOf(digest: Digest): string {
  return digest.slice('sha256:'.length);
}
