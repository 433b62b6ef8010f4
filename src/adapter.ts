/** `skill-registry/adapter`: adapter.yaml and the runtime cross-check, without the server. */
export { emitManifest, inspectAdapter, verifyAdapter, type LaunchOptions } from './adapter-host/host.ts';
export { parseManifestFile } from './adapter-host/manifest-file.ts';
export { annotationMap, parseAnnotations, type AnnotatedFields } from './formats/adapter/annotations.ts';
export { ManifestError, type ManifestFault } from './formats/adapter/faults.ts';
export { MANIFEST_MAX_SCHEMA_VERSION, PROTOCOL_MAX_SDK_VERSION } from './formats/adapter/manifest.ts';
export type {
  ContainerImage,
  Manifest,
  Platform,
  Schema,
  SchemaField,
  Secret,
} from './formats/adapter/manifest.ts';
export {
  checkManifest,
  parseManifest,
  parseManifestFromArtifact,
  type Artifact,
} from './formats/adapter/parse.ts';
export { stringifyManifest } from './formats/adapter/stringify.ts';
export { validateManifest, type ValidateOptions, type Validation } from './formats/adapter/validate.ts';
export { verifyManifest } from './formats/adapter/verify.ts';
export type {
  AdapterInfo,
  Divergence,
  InfoField,
  InfoSchema,
  Verification,
  VerifyOptions,
} from './formats/adapter/verify.ts';
export { RegistryError } from './formats/api/errors.ts';
