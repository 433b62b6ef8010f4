import { keyOf, type Entry } from '../project/entry.ts';
import type { Session } from './session.ts';

/** A page of a listing is worth asking for if it may save this many requests for single packages. */
const PACKAGES_PER_PAGE = 3;

/**
 * The keys of those entries that a namespace's listing shows to be their channel's latest. Anonymous rate
 * limits are tight, and this way a hundred current skills cost one request. The others need their own.
 */
export async function findCurrent({ catalogOf }: Session, entries: readonly Entry[]): Promise<Set<string>> {
  const groups = new Map<string, Entry[]>();
  for (const entry of entries) {
    const scope = JSON.stringify([entry.registry, entry.name.split('/')[0], entry.channel]);
    if (!groups.get(scope)?.push(entry)) groups.set(scope, [entry]);
  }
  const current = new Set<string>();
  for (const [scope, group] of groups) {
    const [registry, namespace, channel] = JSON.parse(scope) as [string, string, string];
    let unseen = group;
    let pagesLeft = Math.floor(group.length / PACKAGES_PER_PAGE);
    if (pagesLeft === 0) continue;
    try {
      for await (const page of (await catalogOf(registry)).listing(namespace, channel)) {
        const latest = new Map(page.map((row) => [row.name, row.artifactDigest]));
        for (const entry of unseen)
          if (latest.get(entry.name) === entry.artifactDigest) current.add(keyOf(entry));
        unseen = unseen.filter((entry) => !latest.has(entry.name));
        if (unseen.length < PACKAGES_PER_PAGE || --pagesLeft === 0) break;
      }
    } catch {
      // The requests for single packages will meet the same fault, and report it.
    }
  }
  return current;
}
