import { createCipheriv, createHash, createHmac, timingSafeEqual } from 'node:crypto';
import { RegistryError } from '../../formats/api/errors.ts';
import type { Page } from '../../formats/api/public-actions.ts';

const TAG_BYTES = 16;
const POSITION_BYTES = 16;

/** Where a page ended: a sort value and an id. */
export type Position = [number, number];

/** What a cursor is bound to: the action and its filters. */
export type CursorScope = readonly (string | undefined)[];

/**
 * Signs positions with an HMAC, and encrypts them with that as the nonce: ids are sequential, so a readable
 * position would tell how many private packages lie between two public ones.
 */
export class Cursors {
  readonly #secret: string;
  readonly #cipherKey: Buffer;

  constructor(secret: string) {
    this.#secret = secret;
    this.#cipherKey = createHash('sha256').update(`cursor cipher ${secret}`).digest();
  }

  read(scope: CursorScope, cursor: string | undefined): Position | undefined {
    if (cursor === undefined) return undefined;
    const bytes = Buffer.from(cursor, 'base64url');
    // Decoding skips what it doesn't understand, so compare with the one right spelling.
    if (bytes.length === TAG_BYTES + POSITION_BYTES && bytes.toString('base64url') === cursor) {
      const tag = bytes.subarray(0, TAG_BYTES);
      const plain = this.#crypt(tag, bytes.subarray(TAG_BYTES));
      if (timingSafeEqual(tag, this.#sign(scope, plain)))
        return [plain.readDoubleBE(0), plain.readDoubleBE(8)];
    }
    throw new RegistryError(
      'INVALID_CURSOR',
      'The cursor is not one that this action and these filters gave.',
      {
        hint: 'Start again without a cursor.',
      },
    );
  }

  /** Makes a page of `rows`, which were fetched with one more than `limit` to tell whether more follow. */
  page<R, T>(
    scope: CursorScope,
    rows: R[],
    limit: number,
    { positionOf, present }: { positionOf: (row: R) => Position; present: (row: R) => T },
  ): Page<T> {
    const last = rows.length > limit ? rows[limit - 1] : undefined;
    const nextCursor = last === undefined ? null : this.#write(scope, positionOf(last));
    return { data: rows.slice(0, limit).map(present), meta: { nextCursor } };
  }

  #write(scope: CursorScope, [value, id]: Position): string {
    const plain = Buffer.alloc(POSITION_BYTES);
    plain.writeDoubleBE(value, 0);
    plain.writeDoubleBE(id, 8);
    const tag = this.#sign(scope, plain);
    return Buffer.concat([tag, this.#crypt(tag, plain)]).toString('base64url');
  }

  #sign(scope: CursorScope, plain: Buffer): Buffer {
    const hmac = createHmac('sha256', this.#secret).update(plain).update(JSON.stringify(scope));
    return hmac.digest().subarray(0, TAG_BYTES);
  }

  #crypt(nonce: Buffer, bytes: Buffer): Buffer {
    return createCipheriv('aes-256-ctr', this.#cipherKey, nonce).update(bytes);
  }
}
