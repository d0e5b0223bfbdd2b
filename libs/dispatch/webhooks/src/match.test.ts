import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fitsGlob, matchProblem } from './match';

const payload = { ref: 'refs/heads/release/1.2', comment: { body: 'Please Deploy, @helper' }, labels: ['a', 'ci-red'] };

test('a path may be tested for a mention, a substring or a glob', () => {
  const match = {
    ref: ['refs/heads/main', { glob: 'refs/heads/release/*' }],
    'comment.body': [{ mentions: 'helper', contains: 'deploy' }],
    labels: [{ glob: 'ci-*' }],
  };
  expect(matchProblem(match, payload)).toBeUndefined();
});

test('a value is no pattern, and the reason says what was wanted', () => {
  expect(matchProblem({ ref: ['refs/*', 'b', { glob: 'refs/tags/*' }] }, payload)).toBe(
    'ref must be refs/* or b or fit refs/tags/*, and it is refs/heads/release/1.2.',
  );
  expect(matchProblem({ 'comment.body': [{ mentions: 'help', contains: 'deploy' }] }, payload)).toContain(
    'must contain "deploy" and mention @help, and',
  );
  expect(matchProblem({ absent: [{ glob: '*' }] }, payload)).toContain('the payload lacks it');
});

test('a glob agrees with its regular expression', () => {
  const property = fc.property(fc.stringMatching(/^[ab/]{0,6}$/), fc.stringMatching(/^[ab/*]{0,5}$/), (text, glob) => {
    expect(fitsGlob(text, glob)).toBe(new RegExp(`^${glob.replaceAll('*', '.*')}$`).test(text));
  });
  fc.assert(property, { seed: 1, numRuns: 3000 });
});
