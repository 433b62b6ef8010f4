// `skill-registry/client`
export type { PublishedVersion } from '../formats/api/admin-actions.ts';
export { RegistryError } from '../formats/api/errors.ts';
export type { Advisory, PackageDetail, PackageSummary, Page } from '../formats/api/public-actions.ts';
export type { RecordOf } from '../formats/api/records.ts';
export type { Diff, Finding, Version, VersionDetail } from '../formats/api/shapes.ts';
export { RegistryClient } from './client.ts';
export type { ClientOptions } from './transport.ts';
