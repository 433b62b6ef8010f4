import type { LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';

export function Title({ children }: { children: string }): ReactNode {
  return <title>{`${children} · Skill Registry`}</title>;
}

interface PageHeaderProps {
  title: string;
  /** Stands above the title: the way back. */
  parent?: ReactNode;
  badges?: ReactNode;
  actions?: ReactNode;
  children?: ReactNode;
}

export function PageHeader({ title, parent, badges, actions, children }: PageHeaderProps): ReactNode {
  return (
    <div className="page-header">
      <Title>{title}</Title>
      <div className="page-header-text">
        {parent && <div className="parent">{parent}</div>}
        <div className="row">
          <h1>{title}</h1>
          {badges}
        </div>
        {children && <p className="muted">{children}</p>}
      </div>
      {actions && <div className="row">{actions}</div>}
    </div>
  );
}

interface SectionProps {
  title: string;
  actions?: ReactNode;
  children: ReactNode;
}

export function Section({ title, actions, children }: SectionProps): ReactNode {
  return (
    <section className="stack tight">
      <div className="row spread">
        <h2>{title}</h2>
        {actions && <div className="row">{actions}</div>}
      </div>
      {children}
    </section>
  );
}

interface EmptyProps {
  icon: LucideIcon;
  title: string;
  children?: ReactNode;
}

export function Empty({ icon: Icon, title, children }: EmptyProps): ReactNode {
  return (
    <div className="empty">
      <Icon />
      <h2>{title}</h2>
      {children}
    </div>
  );
}

/** Labelled values. One without a value is left out. */
export function Facts({ of }: { of: Record<string, ReactNode> }): ReactNode {
  return (
    <dl className="facts">
      {Object.entries(of)
        .filter(([, value]) => Boolean(value))
        .map(([label, value]) => (
          <div key={label}>
            <dt>{label}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}

export function CodeList({ of }: { of: readonly string[] }): ReactNode {
  return (
    <span className="row tight">
      {[...new Set(of)].map((text) => (
        <code key={text}>{text}</code>
      ))}
    </span>
  );
}
