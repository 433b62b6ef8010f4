import { createRequire } from 'node:module';
import { dirname } from 'node:path';

const require = createRequire(import.meta.url);

/** The folder that holds package.json, whether this runs from the source or from the build. */
export const PACKAGE_ROOT = dirname(require.resolve('#package'));
export const { version: PACKAGE_VERSION } = require('#package') as { version: string };
