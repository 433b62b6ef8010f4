import { Settings2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { DEFAULT_CHANNEL, parsePackageName } from '../../../src/formats/names.ts';
import { useCan } from '../api/session.ts';
import { revealHidden } from '../content/reveal.ts';
import { Badge } from '../ui/badge.tsx';
import { Title } from '../ui/page.tsx';
import { queryString } from '../ui/url-state.ts';
import { aboutOf, isAdapter, type FullRelease } from './manifest.ts';

export function PackageHeader({ release, isLatest }: { release: FullRelease; isLatest: boolean }): ReactNode {
  const [namespace, slug] = release.name.split('/');
  const { displayName = slug, description = '', tags = [] } = aboutOf(release);
  return (
    <div className="page-header">
      <Title>{`${release.name}@${release.version}`}</Title>
      <div className="page-header-text package-title">
        <div className="row">
          <h1>
            <Link to={`/${namespace}${isAdapter(release) ? '?kind=adapter' : ''}`}>{namespace}/</Link>
            <wbr />
            {slug}
          </h1>
          <span className="version mono">v{release.version}</span>
          {isLatest && <Badge tone="good">latest</Badge>}
          {release.channel !== DEFAULT_CHANNEL && <Badge tone="warn">{release.channel}</Badge>}
          {isAdapter(release) && <Badge tone="info">adapter</Badge>}
          {release.registrySignature && <Badge>signed</Badge>}
        </div>
        <p className="muted" dir="auto">
          {displayName !== slug && <strong>{displayName} · </strong>}
          {revealHidden(description)}
        </p>
        {tags.length > 0 && (
          <div className="row tight">
            {tags.map((tag) => (
              <Link key={tag} className="tag" to={`/${queryString({ tag })}`}>
                {tag}
              </Link>
            ))}
          </div>
        )}
      </div>
      <ManageLink name={release.name} />
    </div>
  );
}

export function ManageLink({ name }: { name: string }): ReactNode {
  const can = useCan();
  if (!can('read', parsePackageName(name)?.namespace ?? null)) return null;
  return (
    <Link className="button" to={`/-/packages/${name}`}>
      <Settings2 /> Manage versions
    </Link>
  );
}
