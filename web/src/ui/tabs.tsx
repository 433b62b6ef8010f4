import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { formatNumber } from './format.ts';

export interface Tab {
  label: string;
  to: string;
  current: boolean;
  count?: number;
}

/** Each tab is a link, so each has an address. */
export function Tabs({ label, tabs }: { label: string; tabs: Tab[] }): ReactNode {
  return (
    <nav className="tabs" aria-label={label}>
      {tabs.map((tab) => (
        <Link key={tab.label} to={tab.to} aria-current={tab.current ? 'page' : undefined}>
          {tab.label}
          {Boolean(tab.count) && <span className="count">{formatNumber(tab.count ?? 0)}</span>}
        </Link>
      ))}
    </nav>
  );
}
