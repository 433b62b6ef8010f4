export interface RepositoryLocation {
  url: string;
  ref?: string;
  /** The folder to look in. */
  path?: string;
}

const HOSTS = ['github.com', 'www.github.com'];

/**
 * Takes apart a link copied from GitHub's file browser: `/tree/<ref>/<path>`, or `/blob/…` for a file's folder.
 * A link doesn't say where a ref such as `release/2` ends, so it is one segment unless `location.ref` is it.
 * An explicit ref or path wins over the link's. Any other address is left as it is.
 */
export function expandGitHubLink(location: RepositoryLocation): RepositoryLocation {
  if (!URL.canParse(location.url)) return location;
  const link = new URL(location.url);
  const [owner, repository, view, ...rest] = link.pathname.split('/').filter(Boolean);
  if (!HOSTS.includes(link.hostname) || (view !== 'tree' && view !== 'blob') || rest.length === 0) {
    return location;
  }
  const segments = rest.map(decode);
  const { ref } = location;
  const refLength = ref && `${segments.join('/')}/`.startsWith(`${ref}/`) ? ref.split('/').length : 1;
  const folder = segments.slice(refLength, view === 'blob' ? -1 : undefined).join('/');
  return {
    url: new URL(`/${owner}/${repository}`, link).href.replace('www.github.com', 'github.com'),
    ref: ref ?? segments[0],
    path: location.path ?? (folder || undefined),
  };
}

function decode(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment; // A typed `100%` is no escape.
  }
}
