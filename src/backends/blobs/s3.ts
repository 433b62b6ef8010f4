import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import {
  DeleteObjectCommand,
  GetObjectCommand,
  ListObjectsV2Command,
  NoSuchKey,
  PutObjectCommand,
  S3Client,
  S3ServiceException,
} from '@aws-sdk/client-s3';
import { RegistryError } from '../../formats/api/errors.ts';
import type { BlobStore, StoredObject } from './blob-store.ts';
import { parseKey } from './keys.ts';
import { failAsUnavailable } from './storage-error.ts';
import { PIECE_BYTES, Watchdog, watched, watchedDownload, watchedUpload } from './watchdog.ts';

/** Above the most downloads that the settings allow at once. */
const MAX_SOCKETS = 512;
const MAX_KEYS_PER_PAGE = 1_000;
const PRECONDITION_FAILED = 412;

type Environment = Record<string, string | undefined>;

/** `url` is `s3://bucket/prefix`. Without keys in `env`, the SDK looks for a role or a profile. */
export function openS3Store(url: string, env: Environment): Promise<BlobStore> {
  const [, bucket, path = ''] = /^s3:\/\/([\w.-]+)(?:\/(.*))?$/.exec(url) ?? [];
  if (bucket === undefined) {
    const message = 'SKILL_REGISTRY_STORAGE_URL must look like s3://bucket/prefix.';
    return Promise.reject(new RegistryError('INVALID_SETTING', message));
  }
  const prefix = path === '' || path.endsWith('/') ? path : `${path}/`;
  return Promise.resolve(s3Store(createClient(env), bucket, prefix));
}

function createClient(env: Environment): S3Client {
  // The notice is about later releases of the SDK than the one we pin, so an operator cannot act on it.
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';
  const endpoint = env.AWS_ENDPOINT_URL_S3 || env.AWS_ENDPOINT_URL || undefined;
  const { AWS_ACCESS_KEY_ID: accessKeyId, AWS_SECRET_ACCESS_KEY: secretAccessKey } = env;
  const agent = { maxSockets: MAX_SOCKETS };
  const ignore = (): void => undefined;
  return new S3Client({
    region: env.AWS_REGION || env.AWS_DEFAULT_REGION || (endpoint && 'us-east-1'),
    endpoint,
    forcePathStyle: endpoint !== undefined,
    ...(accessKeyId &&
      secretAccessKey && {
        credentials: { accessKeyId, secretAccessKey, sessionToken: env.AWS_SESSION_TOKEN },
      }),
    // Every read is checked against its SHA-256, and not every S3 server knows the newer checksums.
    requestChecksumCalculation: 'WHEN_REQUIRED',
    responseChecksumValidation: 'WHEN_REQUIRED',
    requestHandler: { httpAgent: agent, httpsAgent: agent },
    // Without a logger the SDK writes to the console, between the lines of our log.
    logger: { debug: ignore, info: ignore, warn: ignore, error: ignore },
  });
}

function s3Store(client: S3Client, bucket: string, prefix: string): BlobStore {
  const at = (key: string): { Bucket: string; Key: string } => ({ Bucket: bucket, Key: prefix + key });

  async function open(key: string): Promise<Readable | undefined> {
    try {
      const { Body } = await watched((options) => client.send(new GetObjectCommand(at(key)), options));
      return watchedDownload(Body as Readable);
    } catch (error) {
      return error instanceof NoSuchKey ? undefined : failAsUnavailable(error);
    }
  }

  async function list(after: string, limit: number): Promise<StoredObject[]> {
    const objects: StoredObject[] = [];
    let nextPage: string | undefined;
    do {
      const command = new ListObjectsV2Command({
        Bucket: bucket,
        Prefix: prefix,
        Delimiter: '/',
        StartAfter: after === '' ? undefined : prefix + after,
        ContinuationToken: nextPage,
        MaxKeys: Math.min(limit, MAX_KEYS_PER_PAGE),
      });
      const page = await watched((options) => client.send(command, options)).catch(failAsUnavailable);
      for (const { Key = '', Size = 0, LastModified = new Date() } of page.Contents ?? []) {
        const key = Key.slice(prefix.length);
        if (parseKey(key)) objects.push({ key, size: Size, modifiedAt: LastModified.getTime() });
      }
      nextPage = page.NextContinuationToken;
    } while (nextPage && objects.length < limit);
    return objects.slice(0, limit);
  }

  return {
    shared: true,
    async put(key, chunks, { size, replace }) {
      // An empty object is committed with the request's headers, so its content must prove itself first.
      const content = size === 0 && !(chunks instanceof Uint8Array) ? await buffer(chunks) : chunks;
      const watchdog = new Watchdog();
      let contentFailure: { error: unknown } | undefined;
      const body =
        content instanceof Uint8Array && size <= PIECE_BYTES
          ? content
          : watchedUpload(content, watchdog, (error) => (contentFailure = { error }));
      const condition = replace ? {} : { IfNoneMatch: '*' };
      const command = new PutObjectCommand({ ...at(key), ...condition, Body: body, ContentLength: size });
      try {
        await watchdog.watch(client.send(command, { abortSignal: watchdog.signal }));
      } catch (error) {
        watchdog.abort(error);
        if (contentFailure) throw contentFailure.error;
        const exists =
          error instanceof S3ServiceException && error.$metadata.httpStatusCode === PRECONDITION_FAILED;
        if (!exists) failAsUnavailable(error);
      } finally {
        if (body instanceof Readable) body.destroy();
      }
    },
    async read(key) {
      const object = await open(key);
      return object && buffer(object);
    },
    open,
    async delete(key) {
      await watched((options) => client.send(new DeleteObjectCommand(at(key)), options)).catch(
        failAsUnavailable,
      );
    },
    list,
    // An object is sent in one request, which leaves nothing behind when it breaks off.
    discardUnfinished: () => Promise.resolve(),
    check: async () => void (await list('', 1)),
    close: () => Promise.resolve(client.destroy()),
  };
}
