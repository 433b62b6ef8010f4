import { useQuery } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { client } from '../api/client.ts';
import { formatNumber, plural } from '../ui/format.ts';
import { Loaded } from '../ui/loaded.tsx';

const DAYS = 90;
const DAY_MS = 86_400_000;
const HEIGHT = 100;
const LOWEST_BAR = 2;

interface Day {
  day: string;
  downloads: number;
}

export function Downloads({ name, total }: { name: string; total: number }): ReactNode {
  const perDay = useQuery({
    queryKey: ['downloads', name],
    queryFn: () => client.downloadsPerDay({ package: name }),
  });
  return (
    <section className="stack tight">
      <div className="row spread">
        <h2>Downloads</h2>
        <strong>{formatNumber(total)}</strong>
      </div>
      <Loaded query={perDay} rows={1}>
        {(counted) =>
          counted.length > 0 ? (
            <Chart days={lastDays(counted)} />
          ) : (
            <p className="muted small">None in the last {DAYS} days</p>
          )
        }
      </Loaded>
    </section>
  );
}

/** The server leaves out the days that had none. */
function lastDays(counted: Day[]): Day[] {
  const counts = new Map(counted.map(({ day, downloads }) => [day, downloads]));
  return Array.from({ length: DAYS }, (_, index) => {
    const day = new Date(Date.now() - (DAYS - 1 - index) * DAY_MS).toISOString().slice(0, 10);
    return { day, downloads: counts.get(day) ?? 0 };
  });
}

function Chart({ days }: { days: Day[] }): ReactNode {
  const [pointed, setPointed] = useState<Day>();
  const counts = days.map(({ downloads }) => downloads);
  const peak = Math.max(...counts);
  const sum = counts.reduce((a, b) => a + b);
  const summary = `${formatNumber(sum)} in the last ${DAYS} days, at most ${formatNumber(peak)} a day`;
  return (
    <figure className="chart">
      <svg
        viewBox={`0 0 ${DAYS} ${HEIGHT}`}
        preserveAspectRatio="none"
        role="img"
        aria-label="Downloads per day"
        onPointerLeave={() => setPointed(undefined)}
      >
        {days.map((day, x) => {
          const height = LOWEST_BAR + (day.downloads / Math.max(peak, 1)) * (HEIGHT - LOWEST_BAR);
          return (
            <g key={day.day} onPointerEnter={() => setPointed(day)}>
              <rect className="column" x={x} width={1} height={HEIGHT} />
              <rect
                className={day.downloads > 0 ? 'bar' : 'no-bar'}
                x={x + 0.1}
                y={HEIGHT - height}
                width={0.8}
                height={height}
              />
            </g>
          );
        })}
      </svg>
      <figcaption className="muted small">
        {pointed ? `${pointed.day}: ${plural(pointed.downloads, 'download')}` : summary}
      </figcaption>
    </figure>
  );
}
