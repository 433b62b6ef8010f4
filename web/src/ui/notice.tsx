import { CircleAlert, CircleCheck, Info, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Tone } from './badge.tsx';

const ICONS = { neutral: Info, info: Info, good: CircleCheck, warn: TriangleAlert, bad: CircleAlert };

interface NoticeProps {
  tone: Tone;
  title: ReactNode;
  children?: ReactNode;
  action?: ReactNode;
}

export function Notice({ tone, title, children, action }: NoticeProps): ReactNode {
  const Icon = ICONS[tone];
  return (
    <div className={`notice ${tone}`} role={tone === 'bad' ? 'alert' : 'status'}>
      <Icon />
      <div className="notice-text">
        <strong>{title}</strong>
        {children && <div>{children}</div>}
      </div>
      {action}
    </div>
  );
}

interface ErrorNoticeProps {
  error: { message: string; hint?: string };
  onRetry?: () => unknown;
}

export function ErrorNotice({ error, onRetry }: ErrorNoticeProps): ReactNode {
  const retry = onRetry && (
    <button type="button" className="button small" onClick={onRetry}>
      Try again
    </button>
  );
  return (
    <Notice tone="bad" title={error.message} action={retry}>
      {error.hint}
    </Notice>
  );
}
