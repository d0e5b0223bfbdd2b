import { pathIn } from '../folders';
import { check, stepsIn, type Need, type Reading, type Role } from '../infer/reading';

import { hasAny, skim, type RepoFiles } from '../repo-files';
import type { Toolchain } from '../toolchain';
import { provide } from './python-setup';

// These builds take several commands, which each CI strings together in its own way. So the gate is the tool's usual
// sequence, and CI's `ctest` says only that CMake is the tool.

const NAME = 'C';
const MAX_LISTS = 40;
const TOP = { folder: '' };

const folderOf = (project: RepoFiles): string => (hasAny(project, 'build') ? 'build-gates' : 'build');

const sequence = (
  kind: string,
  role: Role,
  { folder }: { folder: string },
  steps: string[],
  needs: Need[] = [],
): Reading => check(kind, role, { folder, env: {}, words: [steps.join(' && ')], isExact: true }, needs);

export const cmake: Toolchain = {
  name: NAME,
  manifests: ['CMakeLists.txt'],
  usual: (_, from) => ({ from, commands: ['cmake --build', 'ctest'] }),

  async read(command, reader) {
    const [program, verb] = command.words;
    const project = reader.at(command.folder);
    if (reader.isInside || !hasAny(project, 'CMakeLists.txt')) return undefined;
    if (program !== 'ctest' && (program !== 'cmake' || verb !== '--build')) return undefined;
    const lists = project.paths
      .filter((path) => /(^|\/)CMakeLists\.txt$/.test(path))
      .sort((a, b) => a.length - b.length);
    const texts = await Promise.all(lists.slice(0, MAX_LISTS).map((path) => skim(project, path)));
    const [top = '', all] = [texts[0], texts.join('\n')].map((text) => text?.replace(/#.*/g, ''));
    const switches = [
      ...top.matchAll(
        /option\s*\(\s*((?:\w+_)?(?:(?:BUILD|ENABLE|WITH)_?)(?:UNIT_?)?TEST(?:S|ING)?|[A-Za-z0-9]+_TESTS?)\s/gi,
      ),
    ];
    const build = folderOf(project);
    const configure = ['cmake -S . -B', build, ...new Set(switches.map(([, name]) => `-D${name}=ON`))].join(' ');
    const fetches = /FetchContent_|CPMAddPackage/i.test(all ?? '');
    const needs = stepsIn(command.folder, pathIn(command.folder, 'CMakeLists.txt'), fetches ? [configure] : []);
    const steps = [configure + (fetches ? ' -DFETCHCONTENT_FULLY_DISCONNECTED=ON' : ''), `cmake --build ${build} -j 4`];
    if (program === 'cmake') return sequence('CMake', 'build', command, steps, needs);
    if (!/enable_testing|include\s*\(\s*CTest/i.test(all ?? '')) return undefined;
    return sequence(
      'CMake',
      'test',
      command,
      [...steps, `ctest --test-dir ${build} --output-on-failure --no-tests=error`],
      needs,
    );
  },
};

async function textOf(project: RepoFiles, names: RegExp): Promise<string> {
  const texts = await Promise.all(project.paths.filter((path) => names.test(path)).map((path) => skim(project, path)));
  return texts.join('\n');
}

export const meson: Toolchain = {
  name: NAME,
  manifests: ['meson.build'],

  async usual(project, from) {
    if (!/\btest\s*\(/.test(await textOf(project, /^(tests?\/)?meson\.build$/))) return { from, commands: [] };
    const steps = [`meson setup ${folderOf(project)}`, `meson test -C ${folderOf(project)} --print-errorlogs`];
    return {
      from,
      commands: [],
      ready: sequence('Meson', 'test', TOP, steps, stepsIn('', from, [provide('meson'), provide('ninja')])),
    };
  },
};

export const autotools: Toolchain = {
  name: NAME,
  manifests: ['configure.ac', 'configure'],

  async usual(project, from) {
    const text = await textOf(project, /^(tests?\/)?Makefile\.(am|in)$/);
    const goal = /^(TESTS\s*\+?=|check\s*:)/m.test(text) ? 'check' : /^test\s*:/m.test(text) ? 'test' : undefined;
    const steps = [
      ...(hasAny(project, 'configure') ? [] : ['autoreconf -fi']),
      './configure',
      'make -j4',
      `make ${goal}`,
    ];
    return { from, commands: [], ready: goal && sequence('Autotools', 'test', TOP, steps) };
  },
};
