import { expect, test } from 'vitest';
import { Installation } from '../support/installation';
import { createRepo, makefile, scratch } from '../support/repo';
import { writeFiles } from '../../libs/adapters/sandbox/src/test-support';

test('a check gets the pinned version that the machine has, and names the one that it lacks', async () => {
  const zombie = new Installation();
  zombie.env.NVM_DIR = scratch();
  writeFiles(zombie.env.NVM_DIR, { 'versions/node/v98.1.0/bin/node': '#!/bin/sh\necho pinned node' });
  const repo = createRepo({
    Makefile: makefile({ lint: 'node | grep pinned && python3 -c pass', test: 'false' }),
    '.nvmrc': '98\n',
    '.python-version': '3.99\n',
  });
  const { stdout, stderr } = await zombie.cli(['run', '--check', '--repo', repo, '--json']);
  const record = JSON.parse(stdout);
  const mismatch = expect.stringMatching(
    /\.python-version asks for python 3\.99, but the sandbox has 3\..*install 3\.99/,
  );
  expect(record.pins).toMatchObject([{ tool: 'node', used: '98.1.0' }, { mismatch }]);
  expect(record.gate_loops.slice(0, 2)).toMatchObject([{ outcome: 'PASS' }, { outcome: 'FAIL', problem: mismatch }]);
  expect(stderr).toContain('pinned: node 98.1.0 (.nvmrc)');
  expect(stderr).toEqual(mismatch);
});
