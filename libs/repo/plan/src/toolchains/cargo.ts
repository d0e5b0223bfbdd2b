import { posix } from 'node:path';
import { pathIn, upFrom } from '../folders';
import { check, NOTHING, skip, stepsIn, unknown, type Role } from '../infer/reading';
import { folderAfter, valuesOf } from '../infer/shell';
import { hasAny, skim, type RepoFiles } from '../repo-files';
import { orElse, type Toolchain } from '../toolchain';

const NAME = 'Rust';
const ROLES = new Map<string, Role>(
  Object.entries({ test: 'test', clippy: 'lint', fmt: 'lint', build: 'build', check: 'build' } as const),
);
const MAX_SOURCES = 40;

const setup = (project: RepoFiles): string[] => [
  hasAny(project, 'Cargo.lock') ? 'cargo fetch --locked' : orElse('cargo fetch --offline 2>/dev/null', 'cargo fetch'),
];

/** `cargo test` passes where there is none. A crate too large to look through is taken to have some. */
async function hasTests(project: RepoFiles): Promise<boolean> {
  const sources = project.paths.filter((path) => path.endsWith('.rs'));
  if (sources.length > MAX_SOURCES || sources.some((path) => /(^|\/)tests(\/|\.rs)/.test(path))) return true;
  for (const path of sources)
    if (/#\[[\w:]*test|\/\/[/!] *```|doc = include_str/.test(await skim(project, path))) return true;
  return false;
}

export const cargo: Toolchain = {
  name: NAME,
  manifests: ['Cargo.toml'],
  setup,

  async usual(project, from) {
    const manifest = await skim(project, from);
    const all = /^\[workspace/m.test(manifest) && !/^default-members/m.test(manifest) ? ' --workspace' : '';
    const usesClippy = hasAny(project, 'clippy.toml', '.clippy.toml') || manifest.includes('lints.clippy');
    return {
      from,
      commands: [`cargo test${all}`, `cargo build${all}`],
      guesses: usesClippy ? [`cargo clippy${all}`] : [],
    };
  },

  async read(command, reader) {
    const [program = '', ...rest] = command.words;
    if (/^(rustup|rustc)$/.test(program)) return NOTHING;
    if (program !== 'cargo') return undefined;
    const [verb = '', ...args] = rest.filter((word) => !/^(\+stable|--verbose|-v+)$/.test(word));
    if (/^(fetch|clean|tree|metadata|generate-lockfile)$/.test(verb)) return NOTHING;
    if (verb.startsWith('+') || args.some((word) => /^(-Z|--target(=|$))/.test(word))) {
      return skip(command, 'cannot run', 'it needs another toolchain');
    }
    if (/^(doc|run|bench|update)$/.test(verb)) return unknown(command);
    const role = args.includes('--no-run') ? 'build' : ROLES.get(verb);
    if (!role) {
      const isAlias = (await skim(reader.repo, '.cargo/config.toml')).includes(`\n${verb} `);
      return isAlias ? unknown(command) : skip(command, 'cannot run', `cargo ${verb} is not part of Cargo`);
    }
    if (verb === 'fmt' && !args.includes('--check')) return skip(command, 'unknown', 'it only rewrites files');
    const start = valuesOf(args, /^--manifest-path$/)
      .map((path) => posix.dirname(path))
      .reduce(folderAfter, command.folder);
    const folder = upFrom(start).find((each) => hasAny(reader.at(each), 'Cargo.toml'));
    if (folder === undefined) return unknown(command);
    if (role === 'test' && !(await hasTests(reader.at(folder)))) return NOTHING;
    // Each new compiler has new warnings, and the one here is not CI's.
    const env = Object.fromEntries(
      Object.entries(command.env).filter(([, value]) => !/^(-D ?|--deny[ =])warnings$/.test(value)),
    );
    const needs = stepsIn(folder, pathIn(folder, 'Cargo.toml'), setup(reader.at(folder)));
    return check(NAME, role, { ...command, env, words: ['cargo', verb, ...args] }, needs);
  },
};
