import { ChevronLeft, ChevronRight } from 'lucide-react';
import type { ReactNode } from 'react';

interface PagerProps {
  onPrevious?: () => void;
  onNext?: () => void;
  children?: ReactNode;
}

export function Pager({ onPrevious, onNext, children }: PagerProps): ReactNode {
  if (!onPrevious && !onNext) return null;
  const turn = (go?: () => void) => (): void => {
    go?.();
    scrollTo(0, 0);
  };
  return (
    <nav className="row spread" aria-label="Pages">
      <button type="button" className="button" disabled={!onPrevious} onClick={turn(onPrevious)}>
        <ChevronLeft /> Previous
      </button>
      <span className="muted">{children}</span>
      <button type="button" className="button" disabled={!onNext} onClick={turn(onNext)}>
        Next <ChevronRight />
      </button>
    </nav>
  );
}
