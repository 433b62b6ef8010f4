import { LRUCache } from 'lru-cache';
import type { BlobRow, Vault } from '../../backends/blobs/vault-types.ts';

export const SMALL_BLOB_BYTES = 1024 * 1024;
const CACHE_BYTES = 32 * 1024 * 1024;

/** Verified bytes by digest. They never change, and who may have them is decided before anyone asks here. */
export class SmallBlobs {
  readonly #vault: Vault;
  readonly #kept = new LRUCache<string, Buffer>({
    max: 10_000,
    maxSize: CACHE_BYTES,
    sizeCalculation: ({ length }) => length + 1,
  });

  constructor(vault: Vault) {
    this.#vault = vault;
  }

  async read(blob: BlobRow): Promise<Buffer> {
    let bytes = this.#kept.get(blob.digest);
    if (!bytes) {
      bytes = await this.#vault.read(blob);
      this.#kept.set(blob.digest, bytes);
    }
    return bytes;
  }
}
