import { randomInt } from 'node:crypto';
import { mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { removeFolder } from '@zombie/checkout';
import { expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { runChaos } from './chaos';
import { problemsIn } from './checks';
import { reportOf } from './report';

const MS_A_FAULT = 2700;
const whole = (fallback: number) => z.coerce.number().int().positive().default(fallback);
const { SEED, RUNS, FAULTS } = z
  .object({ SEED: whole(randomInt(1, 1e6)), RUNS: whole(500), FAULTS: whole(100) })
  .parse(process.env);

test(`chaos with SEED=${SEED}`, { timeout: FAULTS * MS_A_FAULT + 600_000 }, async () => {
  const folder = mkdtempSync(join(tmpdir(), 'zombie-chaos-'));
  let hasPassed = false;
  onTestFinished(async () => void (hasPassed && (await removeFolder(folder))));
  console.log(`SEED=${SEED} RUNS=${RUNS} FAULTS=${FAULTS}. The logs are in ${folder}, and stay there if this fails.`);

  const evidence = await runChaos({ seed: SEED, runs: RUNS, faults: FAULTS, spanMs: FAULTS * MS_A_FAULT, folder });

  writeFileSync(join(folder, 'evidence.json'), JSON.stringify(evidence));
  console.log(reportOf(evidence));
  expect(problemsIn(evidence).length, 'problems').toBe(0);
  hasPassed = true;
});
