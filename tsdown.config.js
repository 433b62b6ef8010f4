import { existsSync } from 'node:fs';
import { defineConfig } from 'tsdown';

const existing = (entries) =>
  Object.fromEntries(Object.entries(entries).filter(([, file]) => existsSync(file)));

export default defineConfig({
  entry: existing({
    index: 'src/index.ts',
    client: 'src/client/index.ts',
    adapter: 'src/adapter.ts',
    skillreg: 'src/cli/main.ts',
    worker: 'src/registry/jobs/worker.ts',
  }),
  outDir: 'dist/node',
  platform: 'node',
  target: 'node20.19',
  fixedExtension: false,
  logLevel: 'warn',
});
