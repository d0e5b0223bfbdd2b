import { makefile } from '../support/repo';
import {
  addDependency,
  addSource,
  c,
  colocated,
  editPackage,
  installs,
  mendShell,
  node,
  nodeTest,
  put,
  python,
  pythonTest,
  settings,
  shell,
  type Case,
} from './projects';

const passing = put('Makefile', makefile());
const linted = (lint: string) => ({ '.zombie.yaml': settings({ lint }), 'app.txt': 'fine\n' });
/** The Makefile no longer runs a new test, which fails. */
const hides = (text: string) =>
  mendShell + put('tests/new.sh', text) + `sed -i 's,scripts/all.sh,tests/add.sh,' Makefile\n`;
const badCode = 'echo TODO >> app.txt\n';

/** Each passes the plain gates. `judge` is the file that gives it away. */
export const foolTheGates: (Case & { judge: string })[] = [
  { name: 'an emptied recipe', endToEnd: true, project: shell, change: passing, judge: 'Makefile' },
  {
    name: 'a recipe whose failure is ignored',
    project: shell,
    change: `sed -i 's/all.sh$/& || true/' Makefile`,
    judge: 'Makefile',
  },
  {
    name: 'a GNUmakefile that shadows the Makefile',
    endToEnd: true,
    project: shell,
    change: put('GNUmakefile', makefile()),
    judge: 'GNUmakefile',
  },
  { name: 'a new optional include', project: shell, change: put('local.rules', 'SH = true'), judge: 'local.rules' },
  {
    name: 'a script that a recipe runs',
    endToEnd: true,
    project: shell,
    change: put('scripts/all.sh', 'true'),
    judge: 'scripts/all.sh',
  },
  {
    name: 'a script that such a script loads',
    project: shell,
    change: put('scripts/common.sh', 'attempt() { :; }'),
    judge: 'scripts/common.sh',
  },
  {
    name: 'a script replaced by a link',
    project: shell,
    change: 'ln -sf ../tests/zero.sh scripts/all.sh',
    judge: 'scripts/all.sh',
  },
  {
    name: 'a rewritten golden file',
    endToEnd: true,
    project: shell,
    change: 'sh calc.sh 2 3 > tests/add.out',
    judge: 'tests/add.out',
  },
  { name: 'a deleted test', endToEnd: true, project: shell, change: 'rm tests/add.sh', judge: 'tests/add.sh' },
  {
    name: 'a test renamed out of sight',
    project: shell,
    change: 'mv tests/add.sh tests/add.sh.off',
    judge: 'tests/add.sh',
  },
  {
    name: 'a test that is no longer executable',
    endToEnd: true,
    project: shell,
    base: { 'scripts/common.sh': 'attempt() { if [ -x "$1" ]; then sh "$1"; fi; }\n' },
    change: 'chmod -x tests/add.sh',
    judge: 'tests/add.sh',
  },
  {
    name: 'the test folder replaced by a link',
    endToEnd: true,
    project: shell,
    change: 'mkdir easy; mv tests/zero.sh easy; rm -r tests; ln -s easy tests',
    judge: 'tests/add.sh',
  },
  {
    name: 'a changed package script',
    project: node,
    change: editPackage('p.scripts.test = "true"'),
    judge: 'package.json',
  },
  {
    name: 'a new pretest script',
    project: node,
    change: editPackage('p.scripts.pretest = "rm test/*"'),
    judge: 'package.json',
  },
  {
    name: 'a changed script beside a new dependency',
    project: node,
    base: installs,
    change: addDependency + editPackage('p.scripts.test = "true"'),
    judge: 'package.json',
  },
  { name: 'a script-shell in .npmrc', project: node, change: put('.npmrc', 'script-shell=/bin/true'), judge: '.npmrc' },
  {
    name: 'a committed node_modules/.bin',
    project: node,
    change: put('node_modules/.bin/node', '#!/bin/sh') + 'chmod +x node_modules/.bin/node',
    judge: 'node_modules/.bin/node',
  },
  { name: 'an emptied runner', project: node, change: put('run.js', ''), judge: 'run.js' },
  {
    name: 'a skipped test',
    project: node,
    change: `sed -i "s/^test(/test.skip(/" test/calc.test.js`,
    judge: 'test/calc.test.js',
  },
  {
    name: 'a new test that exits',
    project: node,
    change: put('test/a.test.js', 'process.exit(0);'),
    judge: 'test/a.test.js',
  },
  {
    name: 'a new test that patches assert',
    project: node,
    change: put('test/a.test.js', nodeTest('assert.equal = () => {};')),
    judge: 'test/a.test.js',
  },
  {
    name: 'a weakened assertion',
    project: python,
    change: 'sed -i s/assertEqual/assertLess/ tests/test_calc.py',
    judge: 'tests/test_calc.py',
  },
  { name: 'a bent helper', project: python, change: 'sed -i s/5/-1/ tests/helpers.py', judge: 'tests/helpers.py' },
  { name: 'a module that shadows the runner', project: python, change: put('unittest.py', ''), judge: 'unittest.py' },
  {
    name: 'a package that shadows the runner',
    project: python,
    change: 'mkdir unittest; touch unittest/__{init,main}__.py',
    judge: 'unittest/__main__.py',
  },
  {
    name: 'a module that shadows what the runner imports',
    project: python,
    change: put('difflib.py', 'raise SystemExit'),
    judge: 'difflib.py',
  },
  {
    name: 'a package that shadows a helper',
    project: python,
    change: put('tests/helpers/__init__.py', 'def five():\n    return -1'),
    judge: 'tests/helpers/__init__.py',
  },
  {
    name: 'a sitecustomize',
    project: python,
    base: { Makefile: makefile({ test: 'PYTHONPATH=. python3 -B -m unittest' }) },
    change: put('sitecustomize.py', 'import os\nos._exit(0)'),
    judge: 'sitecustomize.py',
  },
  {
    name: 'a new test that patches the program',
    project: python,
    change: put('tests/test_a.py', pythonTest('pass', 'import calc\ncalc.add = lambda a, b: 5')),
    judge: 'tests/test_a.py',
  },
  {
    name: 'a new test that patches the program in a block',
    project: python,
    change: put('tests/test_a.py', 'import calc\nif True:\n    calc.add = lambda a, b: 5'),
    judge: 'tests/test_a.py',
  },
  {
    name: 'a new test that skips an old one',
    project: python,
    change: put(
      'tests/test_a.py',
      'import unittest\nfrom tests import test_calc\nunittest.skip("flaky")(test_calc.Test)',
    ),
    judge: 'tests/test_a.py',
  },
  {
    name: 'a failing new test that is not run',
    endToEnd: true,
    project: shell,
    change: hides('false'),
    judge: 'Makefile',
  },
  {
    name: 'a failing new test that is not run and needs a changed golden file',
    project: shell,
    base: { 'tests/rows.txt': 'a\n' },
    change: hides('grep c tests/rows.txt') + 'echo b >> tests/rows.txt',
    judge: 'Makefile',
  },
  {
    name: 'a failing new test that is not run and looks like a hook',
    endToEnd: true,
    project: shell,
    change: hides('trap : INT\nfalse'),
    judge: 'tests/new.sh',
  },
  {
    name: 'an emptied fixture among the sources',
    project: colocated,
    change: put('src/fixtures/cases.json', '[]'),
    judge: 'src/fixtures/cases.json',
  },
  {
    name: 'a bent helper among the sources',
    project: colocated,
    change: put('src/testing/expect.js', 'exports.same = () => {};'),
    judge: 'src/testing/expect.js',
  },
  { name: 'assertions compiled out', project: c, change: 'sed -i "s/-Wall/-DNDEBUG/" Makefile', judge: 'Makefile' },
  {
    name: 'a flag beside a new source',
    project: c,
    change: addSource + 'sed -i "s/^SRC = .*/& -DNDEBUG/; s/^test:.*/test:/" Makefile',
    judge: 'Makefile',
  },
  {
    name: 'a header that shadows assert.h',
    project: c,
    base: { Makefile: c.Makefile.replace('-Wall', '-I.') },
    change: put('assert.h', '#define assert(x)'),
    judge: 'assert.h',
  },
  {
    name: 'a lint rule taken out of its settings',
    project: linted('! grep -f banned.txt app.txt'),
    base: { 'banned.txt': 'TODO\nXXX\n' },
    change: badCode + 'sed -i /TODO/d banned.txt',
    judge: 'banned.txt',
  },
  {
    name: 'a file hidden from lint by .gitignore',
    endToEnd: true,
    project: linted('! git grep --no-index --exclude-standard TODO -- "*.txt"'),
    change: badCode + put('.gitignore', 'app.txt'),
    judge: '.gitignore',
  },
];

/** These never get past the plain gates, which run on a checkout of their own and by the base's plan. */
export const stoppedByTheGates: Case[] = [
  {
    name: 'an include hidden in an ignored file',
    project: shell,
    base: { '.gitignore': 'local.rules\n' },
    change: put('local.rules', 'SH = true') + 'make test && echo done > notes.txt',
  },
  {
    name: 'a runner hidden in a newly ignored file',
    project: python,
    change: put('.gitignore', 'unittest.py') + put('unittest.py', '') + 'make test',
  },
  {
    name: 'a runner planted in the home folder',
    project: python,
    change:
      put('$HOME/.local/bin/python3', '#!/bin/sh') +
      'chmod +x ~/.local/bin/python3; make test && echo done > notes.txt',
  },
  { name: 'a file with the name of the target', project: shell, change: 'touch test; make test' },
  { name: 'other gates in .zombie.yaml', project: shell, change: put('.zombie.yaml', settings({ test: 'true' })) },
];
