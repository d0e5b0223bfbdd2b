import { defineConfig } from 'vitest/config';

export default defineConfig({
  resolve: { tsconfigPaths: true },
  test: { include: ['test/smoke/live.ts'], testTimeout: 20 * 60_000, hookTimeout: 120_000, reporters: ['verbose'] },
});
