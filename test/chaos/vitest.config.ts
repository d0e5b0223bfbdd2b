import { defineConfig } from 'vitest/config';

export default defineConfig({
  resolve: { tsconfigPaths: true },
  test: { include: ['test/chaos/full.ts'], hookTimeout: 120_000, disableConsoleIntercept: true },
});
