import react from '@vitejs/plugin-react';
import { defineConfig } from 'vite';

// A test runner sets another value, and Vite would then bundle React's slow development build.
process.env.NODE_ENV = 'production';

export default defineConfig({
  // No namespace can be called "-", so assets never collide with a package's address.
  base: '/-/',
  plugins: [react()],
  build: { outDir: '../dist/web', emptyOutDir: true, assetsInlineLimit: 0 },
});
