import { expect, test } from 'vitest';
import { chooseVersion, precedenceOf } from './versions.ts';

/** `history` is written `version content status`. The content to publish is `new` unless `content` says otherwise. */
function choose({ history = [], content = 'new', declared = null, given, kind = 'skill' }) {
  const past = history
    .map((entry) => entry.split(' '))
    .map(([version, candidateDigest, status = 'published']) => ({
      version,
      precedence: precedenceOf(version),
      candidateDigest,
      status,
    }));
  try {
    const { version, existing, warnings } = chooseVersion(
      { kind, candidateDigest: content, declared, given },
      past,
    );
    return [version, existing && 'exists', ...warnings.map(({ code }) => code)].filter(Boolean).join(' ');
  } catch (error) {
    return error.code;
  }
}

test.each([
  ['a first version is 1.0.0', {}, '1.0.0'],
  ['an unused declared version is taken', { history: ['2.0.0 a'], declared: '1.5.0' }, '1.5.0'],
  ['else the next patch above the highest', { history: ['1.10.0 a yanked', '1.9.0 b'] }, '1.10.1'],
  [
    'a used declared version warns',
    { history: ['1.2.0 a'], declared: '1.2.0' },
    '1.2.1 DECLARED_VERSION_TAKEN',
  ],
  ['a pre-release is followed by its release', { history: ['2.0.0-rc.1 a'] }, '2.0.0'],
  [
    'the last content publishes nothing, even yanked',
    { history: ['1.0.0 a yanked'], content: 'a' },
    '1.0.0 exists',
  ],
  [
    'a return to earlier content is a new version',
    { history: ['1.0.0 a', '1.0.1 b'], content: 'a' },
    '1.0.2',
  ],
  [
    'the same content and number returns that version',
    { history: ['1.0.0 a', '1.0.1 b'], content: 'a', given: '1.0.0' },
    '1.0.0 exists',
  ],
  [
    'other content under a used number is refused',
    { history: ['1.0.0 a'], given: '1.0.0' },
    'VERSION_IMMUTABLE',
  ],
  [
    'build metadata makes no number distinct',
    { history: ['1.0.0+a a'], given: '1.0.0+b' },
    'VERSION_IMMUTABLE',
  ],
  [
    'a yanked number is never reused',
    { history: ['1.0.0 a yanked'], content: 'a', given: '1.0.0' },
    'VERSION_IMMUTABLE',
  ],
  [
    'a given version may not contradict an unused declared one',
    { declared: '1.0.0', given: '2.0.0' },
    'SOURCE_VERSION_MISMATCH',
  ],
  ['but may replace a used one', { history: ['1.0.0 a'], declared: '1.0.0', given: '2.0.0' }, '2.0.0'],
  [
    'revoked content never comes back',
    { history: ['1.0.0 a revoked', '1.0.1 b'], content: 'a', given: '3.0.0' },
    'CONTENT_REVOKED',
  ],
  [
    'an adapter is never renumbered',
    { kind: 'adapter', history: ['1.0.0 a'], declared: '1.0.0' },
    'VERSION_IMMUTABLE',
  ],
  [
    'nor given another number',
    { kind: 'adapter', history: ['1.0.0 a'], declared: '1.0.0', given: '1.0.1' },
    'SOURCE_VERSION_MISMATCH',
  ],
])('%s', (_, request, expected) => {
  expect(choose(request)).toBe(expected);
});

test.each(['v1.0.0', '1.0', '01.0.0', '1.0.0 ', '', `1.0.0-${'a'.repeat(59)}`])(
  '%j is not exact SemVer',
  (given) => {
    expect(choose({ given })).toBe('INVALID_SEMVER');
  },
);
