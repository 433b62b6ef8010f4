import type { ReactNode } from 'react';

const WEB = /^https?:\/\//i;

/** An address that someone else wrote: a link if it is on the web, and otherwise text. */
export function WebLink({ url }: { url: string }): ReactNode {
  if (!WEB.test(url)) return url;
  return (
    <a href={url} rel="nofollow noreferrer ugc">
      {url.replace(WEB, '')}
    </a>
  );
}
