// Each case is a new repo, with no cache. This spares it the download of JUnit and the build of Go's standard library.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { goPackages } from '../../corpus/outcomes/go';
import { junit } from '../../corpus/outcomes/java';
import { writeFiles } from '../../support/repo';

export interface Toolchains {
  PATH: string;
  /** The flags of `run`, by language. */
  flags: Record<string, string[]>;
}

export function toolchainsFor(languages: Set<string>): Toolchains {
  // The local sandbox shares the `lib` beside a `bin` that is on the PATH.
  const root = join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'zombie-bench');
  const [bin, lib, GOCACHE] = [join(root, 'bin'), join(root, 'lib'), join(root, 'lib/go-build')];
  for (const folder of [bin, lib]) mkdirSync(folder, { recursive: true });
  const options = { cwd: root, env: { ...process.env, GOCACHE }, stdio: 'inherit' } as const;

  if (languages.has('java') && !existsSync(join(lib, junit.jar)))
    execFileSync(
      'mvn',
      ['-q', '-B', 'dependency:copy', `-Dartifact=${junit.artifact}`, `-DoutputDirectory=${lib}`],
      options,
    );
  if (languages.has('go')) {
    const example = join(root, 'example');
    const imports = goPackages.map((name) => `import _ "${name}"\n`).join('');
    writeFiles(example, {
      'go.mod': 'module example\n\ngo 1.21\n',
      'example_test.go': `package example\n${imports}import "testing"\nfunc TestBuilds(t *testing.T) {}\n`,
    });
    for (const verb of ['vet', 'test'])
      execFileSync('go', [verb, './...'], { ...options, cwd: example, stdio: 'pipe' });
  }
  return {
    PATH: `${process.env.PATH}:${bin}`,
    flags: { java: ['--env', `JUNIT_DIR=${lib}`], go: ['--env', `WARM_GOCACHE=${GOCACHE}`] },
  };
}
