import { SearchX } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { Empty, Title } from '../ui/page.tsx';

export function NotFound({
  title = 'Page not found',
  children,
}: {
  title?: string;
  children?: ReactNode;
}): ReactNode {
  return (
    <Empty icon={SearchX} title={title}>
      <Title>{title}</Title>
      <p>{children ?? 'Nothing lives at this address.'}</p>
      <Link className="button" to="/">
        Browse the catalog
      </Link>
    </Empty>
  );
}
