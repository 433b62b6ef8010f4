import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['{src,test,web}/**/*.test.{ts,tsx}'],
    globalSetup: ['test/support/programs.ts', 'test/support/build.ts'],
    setupFiles: ['test/support/setup.ts'],
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
