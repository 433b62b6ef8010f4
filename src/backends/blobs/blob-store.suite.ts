import { randomBytes } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { sha256Hex } from '../../formats/digest.ts';

const KEY = sha256Hex('key');
const put = (store, key, text, options) =>
  store.put(key, Buffer.from(text), { size: text.length, ...options });

export async function* chunked(bytes, size = 70_000) {
  for (let start = 0; start < bytes.length; start += size) yield bytes.subarray(start, start + size);
}

/** `open` gives an empty store. */
export function blobStoreSuite(open) {
  test.each([0, 1, 200_000, 5_000_000])('%i bytes come back the same, whole or streamed', async (size) => {
    const store = await open();
    const bytes = randomBytes(size);
    await store.put(KEY, bytes, { size });
    await store.put(`${KEY}.1`, chunked(bytes), { size });
    for (const key of [KEY, `${KEY}.1`]) {
      expect(bytes.equals(await store.read(key))).toBe(true);
      expect(bytes.equals(await buffer(await store.open(key)))).toBe(true);
    }
  });

  test('what is absent reads as undefined and deletes without an error', async () => {
    const store = await open();
    await store.check();
    await put(store, KEY, 'bytes');
    await store.delete(KEY);
    await store.delete(KEY);
    expect([await store.read(KEY), await store.open(KEY)]).toEqual([undefined, undefined]);
  });

  test.each([5, 5_000_000])('racing and repeated writes of %i bytes all succeed', async (size) => {
    const store = await open();
    const bytes = randomBytes(size);
    await Promise.all([1, 2, 3].map(() => store.put(KEY, chunked(bytes), { size })));
    await store.put(KEY, bytes, { size });
    expect(bytes.equals(await store.read(KEY))).toBe(true);
  });

  test('replace overwrites an object', async () => {
    const store = await open();
    await put(store, KEY, 'damaged');
    await put(store, KEY, 'sound', { replace: true });
    expect(String(await store.read(KEY))).toBe('sound');
  });

  test.each([
    [0, 0],
    [0, 10],
    [100_000, 300_000],
    [300_000, 300_000],
  ])('content that throws after %i of %i bytes stores nothing', async (sent, size) => {
    const store = await open();
    const failure = new Error('The upload broke off.');
    async function* content() {
      yield* chunked(randomBytes(sent));
      throw failure;
    }
    await expect(store.put(KEY, content(), { size })).rejects.toBe(failure);
    expect(await store.read(KEY)).toBeUndefined();
    expect(await store.list('', 10)).toEqual([]);
  });

  test('a half-written object is not seen, and a recent one is not discarded', async () => {
    const store = await open();
    const bytes = randomBytes(300_000);
    async function* content() {
      yield* chunked(bytes.subarray(0, 200_000));
      expect(await store.read(KEY)).toBeUndefined();
      await store.discardUnfinished(Date.now() - 600_000);
      yield bytes.subarray(200_000);
    }
    await store.put(KEY, content(), { size: bytes.length });
    expect(bytes.equals(await store.read(KEY))).toBe(true);
  });

  test('a listing pages through every key in order', async () => {
    const store = await open();
    const keys = [KEY, `${KEY}.1`, `${KEY}.10`, `${KEY}.2`, ...['a', 'b', 'c', 'd'].map(sha256Hex)];
    await Promise.all(keys.map((key) => put(store, key, 'bytes')));
    const first = await store.list('', 3);
    const second = await store.list(first.at(-1).key, 3);
    const third = await store.list(second.at(-1).key, 3);
    expect([first.length, second.length, third.length]).toEqual([3, 3, 2]);
    expect([...first, ...second, ...third].map(({ key }) => key)).toEqual(keys.toSorted());
    expect(first[0].size).toBe(5);
    expect(Math.abs(first[0].modifiedAt - Date.now())).toBeLessThan(600_000);
  });
}
