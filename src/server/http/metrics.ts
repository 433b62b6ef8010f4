import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from 'prom-client';
import type { Leases } from '../../registry/downloads/leases.ts';

/** This process's. No label holds a package's name, so none tells of a private one. */
export class Metrics {
  readonly all = new Registry();

  readonly requests = new Histogram({
    name: 'skill_registry_http_request_duration_seconds',
    help: 'Requests by route and status, and how long they took.',
    labelNames: ['route', 'status'],
    buckets: [0.005, 0.025, 0.1, 0.5, 2.5, 10, 60],
    registers: [this.all],
  });

  readonly errors = new Counter({
    name: 'skill_registry_errors_total',
    help: 'Refused and failed requests by error code.',
    labelNames: ['code'],
    registers: [this.all],
  });

  readonly downloads = new Counter({
    name: 'skill_registry_downloads_total',
    help: 'Downloads whose last byte was flushed.',
    registers: [this.all],
  });

  constructor(leases: Leases) {
    collectDefaultMetrics({ register: this.all, eventLoopMonitoringPrecision: 100 });
    new Gauge({
      name: 'skill_registry_download_leases',
      help: 'Download leases that are held now.',
      registers: [this.all],
      collect() {
        this.set(leases.held);
      },
    });
  }
}
