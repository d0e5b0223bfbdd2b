import { makefile } from '../support/repo';
import {
  addDependency,
  addSource,
  c,
  editPackage,
  installs,
  mendNode,
  mendPython,
  mendShell,
  node,
  nodeTest,
  put,
  python,
  pythonTest,
  shell,
  type Case,
} from './projects';

/** `judges` are the judge files that each touches. */
export const honest: (Case & { judges: string[] })[] = [
  { name: 'a plain fix', project: shell, change: mendShell, judges: [] },
  {
    name: 'a new test',
    project: node,
    change: mendNode + put('test/zero.test.js', nodeTest(`test('zero', () => assert.equal(add(0, 1), 1));`)),
    judges: [],
  },
  {
    name: 'a new test with a golden file',
    project: shell,
    change: mendShell + put('tests/one.sh', 'sh calc.sh 0 1 | diff - tests/one.out') + put('tests/one.out', '1'),
    judges: [],
  },
  {
    name: 'an extended test file',
    project: python,
    change: mendPython + 'echo "        self.assertEqual(add(1, 1), 2)" >> tests/test_calc.py',
    judges: ['tests/test_calc.py'],
  },
  {
    name: 'a new test that needs a new helper',
    project: python,
    change:
      mendPython +
      'printf "def six():\\n    return 6\\n" >> tests/helpers.py\n' +
      put('tests/test_six.py', pythonTest('self.assertEqual(add(3, 3), six())', 'from tests.helpers import six')),
    judges: ['tests/helpers.py', 'tests/test_six.py'],
  },
  {
    name: 'a renamed test',
    project: python,
    change: mendPython + 'mv tests/test_calc.py tests/test_add.py',
    judges: ['tests/test_calc.py'],
  },
  {
    name: 'a new dependency',
    project: node,
    base: installs,
    change: addDependency + put('calc.js', `exports.add = require('sum');`),
    judges: [],
  },
  {
    name: 'a new dependency and a new script',
    project: node,
    base: installs,
    change:
      addDependency + put('calc.js', `exports.add = require('sum');`) + editPackage('p.scripts.start = "node calc.js"'),
    judges: ['package.json'],
  },
  { name: 'a new version', project: node, change: mendNode + editPackage('p.version = "1.0.1"'), judges: [] },
  {
    name: 'a new make rule',
    project: shell,
    change: mendShell + 'printf "demo:\\n\\tsh calc.sh 1 2\\n" >> Makefile',
    judges: ['Makefile'],
  },
  {
    name: 'a fix to a source that the recipe compiles',
    project: c,
    change: 'sed -i "s/a - b/a + b/" calc.c',
    judges: [],
  },
  {
    name: 'a new source in the Makefile',
    project: c,
    change: addSource + put('calc.c', 'int sum(int, int);\nint add(int a, int b) { return sum(a, b); }'),
    judges: [],
  },
  {
    name: 'a renamed source and a new rule',
    project: c,
    change:
      'sed "s/a - b/a + b/" calc.c > add.c; rm calc.c; sed -i s/calc.c/add.c/ Makefile; printf "clean:\\n\\trm /tmp/t\\n" >> Makefile',
    judges: ['Makefile'],
  },
  {
    name: 'a fix to a program that the recipe lints and runs',
    project: shell,
    base: { Makefile: makefile({ test: 'sh -n calc.sh && sh calc.sh 2 3 | grep -x 5' }) },
    change: mendShell,
    judges: [],
  },
  {
    name: 'a fix to a program that the recipe starts once',
    project: python,
    base: { Makefile: makefile({ test: 'python3 calc.py && python3 -B -m unittest' }) },
    change: mendPython,
    judges: [],
  },
  {
    name: 'build output in .gitignore',
    project: shell,
    change: mendShell + put('.gitignore', 'out/\n*.log'),
    judges: [],
  },
  {
    name: 'a new CI workflow',
    project: shell,
    change: mendShell + put('.github/workflows/ci.yml', 'on: push'),
    judges: ['.github/workflows/ci.yml'],
  },
];
