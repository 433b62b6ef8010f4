import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Advisory, PackageDetail } from '../../../src/formats/api/public-actions.ts';
import { Notice } from '../ui/notice.tsx';
import { Tabs } from '../ui/tabs.tsx';
import { queryString, useUrlState } from '../ui/url-state.ts';
import { AdapterOverview } from './adapter-overview.tsx';
import { Compare } from './compare.tsx';
import { FileBrowser } from './file-browser.tsx';
import { Readme } from './file-view.tsx';
import { Install } from './install.tsx';
import { isAdapter, type FullRelease } from './manifest.ts';
import { PackageHeader } from './package-header.tsx';
import { Provenance, ScanResults } from './provenance.tsx';
import { Sidebar } from './sidebar.tsx';
import { Versions } from './versions.tsx';

interface ReleaseViewProps {
  detail: PackageDetail;
  release: FullRelease;
  withdrawn: Advisory[];
}

export function ReleaseView({ detail, release, withdrawn }: ReleaseViewProps): ReactNode {
  const views = [
    { tab: undefined, label: 'Overview', content: <Overview detail={detail} release={release} /> },
    { tab: 'files', label: 'Files', count: release.files.length, content: <FileBrowser release={release} /> },
    { tab: 'versions', label: 'Versions', content: <Versions detail={detail} withdrawn={withdrawn} /> },
    { tab: 'diff', label: 'Compare', content: <Compare detail={detail} current={release.version} /> },
    { tab: 'provenance', label: 'Provenance', content: <Provenance release={release} /> },
    {
      tab: 'findings',
      label: 'Findings',
      count: release.findings.length,
      content: <ScanResults release={release} />,
    },
  ];
  const wanted = useUrlState().get('tab');
  const current = views.find(({ tab }) => tab === wanted) ?? views[0];
  const latest = detail.latest?.version;
  return (
    <>
      <PackageHeader release={release} isLatest={latest === release.version} />
      {release.deprecated !== null && (
        <Notice tone="warn" title="This version is deprecated.">
          {release.deprecated}
        </Notice>
      )}
      {latest && latest !== release.version && (
        <Notice
          tone="info"
          title={
            <>
              The latest {detail.latest?.channel} version is <Link to={`/${detail.name}`}>{latest}</Link>.
            </>
          }
        />
      )}
      <Tabs
        label="Package"
        tabs={views.map((view) => ({
          ...view,
          to: queryString({ tab: view.tab }) || '?',
          current: view === current,
        }))}
      />
      {current?.content}
    </>
  );
}

function Overview({ detail, release }: Omit<ReleaseViewProps, 'withdrawn'>): ReactNode {
  return (
    <div className="overview">
      <Install release={release} />
      <div className="overview-main stack">
        {isAdapter(release) ? <AdapterOverview release={release} /> : <Readme release={release} />}
      </div>
      <Sidebar detail={detail} release={release} />
    </div>
  );
}
