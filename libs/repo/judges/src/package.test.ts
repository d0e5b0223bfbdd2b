import { expect, test } from 'vitest';
import { guarded } from './test-support';

test("a package's judges are found from its own folder", async () => {
  const base = {
    'pay/Makefile': 'test:\n\tsh check.sh\n',
    'pay/check.sh': 'a',
    'pay/spec/helper.rb': 'a',
    'pay/a.py': 'a',
  };
  const change = {
    'pay/check.sh': 'b',
    'pay/spec/helper.rb': 'b',
    'pay/a.py': 'b',
    'pay/pytest.py': '',
    'pay/.zombie.yaml': '',
  };
  const options = { gate: 'cd pay && make test', plan: { package: 'pay' } };

  const judges = ['pay/.zombie.yaml', 'pay/check.sh', 'pay/pytest.py', 'pay/spec/helper.rb'];
  expect((await guarded(base, change, options)).paths).toEqual(judges);
  expect((await guarded(base, change, { ...options, judgeFiles: ['!pay/spec'] })).paths).toEqual(judges.slice(0, 3));
});
