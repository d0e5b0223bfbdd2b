import { defineConfig } from 'vitest/config';

// These replace a module or register a global one. The rest share what their worker has loaded, which saves minutes.
const apart = [
  'libs/adapters/egress/src/transport.test.ts',
  'libs/adapters/telemetry/src/tracing.test.ts',
  'test/e2e/network.test.ts',
  'test/e2e/registries.test.ts',
];

export default defineConfig({
  resolve: { tsconfigPaths: true },
  test: {
    testTimeout: 120_000,
    hookTimeout: 120_000,
    unstubEnvs: true,
    // One more than two cores, since many tests wait for a lease.
    maxWorkers: 3,
    // No test may depend on another. TEST_SEED=7 tries another order.
    sequence: { shuffle: true, seed: Number(process.env.TEST_SEED ?? 1) },
    tags: [
      {
        name: 'long',
        description: 'Left out of `make test`, to keep that quick. `make test-long` runs these, and CI runs both.',
      },
    ],
    projects: [
      {
        extends: true,
        test: {
          name: 'shared',
          include: ['{apps/*,libs/*,libs/*/*}/src/**/*.test.ts', 'test/**/*.test.ts'],
          exclude: [...apart, '**/node_modules/**'],
          isolate: false,
        },
      },
      { extends: true, test: { name: 'apart', include: apart } },
    ],
  },
});
