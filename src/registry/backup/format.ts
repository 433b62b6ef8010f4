// A backup is a tar file with these entries, in this order:
//
//   backup.json             {format, migration, createdAt}; `migration` names the schema that the rows follow
//   blobs/<sha256>          every blob that a row references
//   rows/<table>/<sha256>   a JSON array of rows; tables come before those that refer to them
//   end/<sha256>            empty; the hash is of the other entries' names, each followed by a newline
//
// Names give the SHA-256 of their entry, so damage, a lost entry and a lost end all show.
import { z } from 'zod';
import type { Tables } from '../../backends/database/tables.ts';

export const FORMAT = 1;
export const HEADER_ENTRY = 'backup.json';

export const headerSchema = z.object({ format: z.number(), migration: z.string() });
export const rowsSchema = z.array(z.record(z.string(), z.union([z.string(), z.number(), z.null()])));

export type StoredRow = z.infer<typeof rowsSchema>[number];

/** The others are derived from these, or mean nothing outside their database. */
export type BackedUpTable = Exclude<keyof Tables, 'writeTurn' | 'listings' | 'listingTerms'>;

/** Each table's primary key, in the order in which tables are restored. */
export const TABLE_KEYS: { [T in BackedUpTable]: (keyof Tables[T] & string)[] } = {
  state: ['key'],
  users: ['id'],
  tokens: ['id'],
  auditLog: ['id'],
  namespaces: ['id'],
  blobs: ['digest'],
  blobReferences: ['ownerType', 'ownerId', 'digest'],
  gitRepositories: ['id'],
  skillDefinitions: ['id'],
  sources: ['id'],
  syncRuns: ['id'],
  packages: ['id'],
  sourceItems: ['id'],
  submissions: ['candidateDigest', 'userId'],
  decisions: ['id'],
  versions: ['id'],
  versionDetails: ['versionId'],
  downloads: ['id'],
  dailyDownloads: ['packageId', 'day'],
  installations: ['id'],
};

export const BACKED_UP_TABLES = Object.keys(TABLE_KEYS) as BackedUpTable[];

/** Blobs up to this size are moved several at a time, through memory; larger ones are streamed. */
export const SMALL_BLOB_BYTES = 256 * 1024;

export interface BackupSummary {
  rows: number;
  blobs: number;
  /** Of the blobs. */
  bytes: number;
}
