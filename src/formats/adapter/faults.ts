import { RegistryError } from '../api/errors.ts';

export interface ManifestFault {
  /** A path such as `platforms[0].os`. Null for a syntax error, or a document that is no mapping. */
  field: string | null;
  /** What the manifest holds there. Null where that is no single value. */
  value: unknown;
  message: string;
  line?: number;
}

/** Keys and list indexes, from the top of the manifest down. */
export type FieldPath = readonly (string | number)[];

/** A key is repeated in the path of every fault below it. */
const MAX_KEY_IN_PATH = 200;

export function formatPath(path: FieldPath): string {
  return path.map(formatStep).join('').replace(/^\./, '');
}

function formatStep(step: string | number): string {
  if (typeof step === 'number') return `[${step}]`;
  const key = step.length > MAX_KEY_IN_PATH ? `${step.slice(0, MAX_KEY_IN_PATH)}…` : step;
  return /^[^.[\]\p{Cc}]+$/u.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`;
}

export function formatFault({ line, message }: ManifestFault): string {
  return line === undefined ? message : `line ${line}: ${message}`;
}

const FAULTS_IN_MESSAGE = 10;

/** INVALID_MANIFEST, with each fault as data. */
export class ManifestError extends RegistryError {
  readonly faults: ManifestFault[];

  constructor(source: string, faults: ManifestFault[]) {
    const shown = faults.slice(0, FAULTS_IN_MESSAGE).map(formatFault);
    if (faults.length > shown.length) shown.push(`and ${faults.length - shown.length} more`);
    super('INVALID_MANIFEST', `${source} is not valid: ${shown.join('; ')}.`, {
      hint: '`skillreg adapter validate FILE` lists every fault.',
    });
    this.faults = faults;
  }
}
