import compare from 'semver/functions/compare.js';
import satisfies from 'semver/functions/satisfies.js';
import valid from 'semver/functions/valid.js';
import validRange from 'semver/ranges/valid.js';
import { DEFAULT_CHANNEL } from '../../formats/names.ts';
import type { Release } from '../release.ts';

export function isRange(text: string): boolean {
  return validRange(text) !== null;
}

export function isOlder(first: string, second: string): boolean {
  return valid(first) !== null && valid(second) !== null && compare(first, second) < 0;
}

export function ascending(releases: readonly Release[]): Release[] {
  return releases.filter(({ version }) => valid(version)).sort((a, b) => compare(a.version, b.version));
}

/** Whoever chose a channel other than the stable one wants its pre-releases too. */
export function highestIn(releases: readonly Release[], range: string, channel: string): Release | undefined {
  const includePrerelease = channel !== DEFAULT_CHANNEL;
  return ascending(releases).findLast(({ version }) => satisfies(version, range, { includePrerelease }));
}

/** The next one up, since that is where a fix would be; else the next one down. */
export function nearestTo(releases: readonly Release[], version: string): Release | undefined {
  const sorted = ascending(releases);
  return sorted.find((release) => isOlder(version, release.version)) ?? sorted.at(-1);
}
