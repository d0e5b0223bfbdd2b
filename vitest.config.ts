import { createHash } from 'node:crypto';
import { relative } from 'node:path';
import { defineConfig } from 'vitest/config';
import { BaseSequencer, type TestSpecification } from 'vitest/node';

// These replace a module or register a global one. The rest share what their worker has loaded, which saves minutes.
const apart = [
  'libs/adapters/egress/src/transport.test.ts',
  'libs/adapters/telemetry/src/tracing.test.ts',
  'test/e2e/network.test.ts',
  'test/e2e/registries.test.ts',
];

/** Shuffles the files, with the slow kinds first, so that no long file runs alone at the end. */
class SlowFirst extends BaseSequencer {
  override sort(files: TestSpecification[]) {
    const { root, sequence } = this.ctx.config;
    const placeOf = ({ moduleId }: TestSpecification) => {
      const path = relative(root, moduleId);
      const isSlow = /^(test|apps\/gate-runner|libs\/adapters\/sandbox)\//.test(path);
      return `${isSlow ? 0 : 1}${createHash('sha256').update(`${sequence.seed} ${path}`).digest('hex')}`;
    };
    return Promise.resolve(files.toSorted((a, b) => placeOf(a).localeCompare(placeOf(b))));
  }
}

export default defineConfig({
  resolve: { tsconfigPaths: true },
  test: {
    testTimeout: 120_000,
    hookTimeout: 120_000,
    unstubEnvs: true,
    // One more than two cores, since many tests wait for a lease.
    maxWorkers: 3,
    // No test may depend on another. TEST_SEED=7 tries another order.
    sequence: { sequencer: SlowFirst, shuffle: true, seed: Number(process.env.TEST_SEED ?? 1) },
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
