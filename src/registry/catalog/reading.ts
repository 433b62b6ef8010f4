import type { Registry } from '../registry.ts';
import type { Cursors } from './cursors.ts';
import type { Viewer } from './gate.ts';

/** One caller's view of the catalog. */
export interface Reading {
  registry: Registry;
  cursors: Cursors;
  viewer: Viewer;
}
