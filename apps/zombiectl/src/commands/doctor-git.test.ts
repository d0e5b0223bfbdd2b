import { expect, test } from 'vitest';
import { gitFinding } from './doctor-git';

test.each([
  ['2.9.5', 'warning'],
  ['2.37.1 (Apple Git-137.1)', 'warning'],
  ['2.38.0', 'ok'],
  ['3.0.0', 'ok'],
])('git %s gives %s', (version, status) => {
  expect(gitFinding(`git version ${version}`).status).toBe(status);
});
