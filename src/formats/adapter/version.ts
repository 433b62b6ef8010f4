const NUMBER = '(0|[1-9][0-9]*)';
const PRERELEASE_PART = `(${NUMBER}|[0-9]*[A-Za-z-][0-9A-Za-z-]*)`;
const PRERELEASE = `-${PRERELEASE_PART}(\\.${PRERELEASE_PART})*`;
const BUILD = '\\+[0-9A-Za-z-]+(\\.[0-9A-Za-z-]+)*';

/** SemVer as Go's x/mod reads it: `3` and `1.2` pass too, but only with nothing after them. */
export const VERSION_PATTERN = new RegExp(
  `^${NUMBER}(\\.${NUMBER}(\\.${NUMBER}(${PRERELEASE})?(${BUILD})?)?)?$`,
);

/** `1.2` is short for `1.2.0`, and `3` for `3.0.0`. */
export function fullVersion(declared: string): string {
  return declared + '.0'.repeat(3 - declared.split('.', 3).length);
}
