import { pathIn, upFrom } from '../folders';
import { check, NOTHING, skip, stepsIn, unknown, type Role } from '../infer/reading';
import { UNKNOWN } from '../infer/shell';
import { hasAny, skim } from '../repo-files';
import type { Toolchain } from '../toolchain';

const NAME = 'Go';
const MAX_MODULES = 20;
const GOFMT = /\bgofmt((?: -[sld]+)+) \.(?![\w/])/;
const ROLES = new Map<string, Role>(Object.entries({ test: 'test', vet: 'lint', build: 'build' } as const));
// Go's cache is otherwise read-only, and could not be cleaned up.
const DOWNLOAD = 'go mod download -modcacherw';

export const go: Toolchain = {
  name: NAME,
  manifests: ['go.mod', 'go.work'],
  setup: (project) => (hasAny(project, 'go.mod') ? [DOWNLOAD] : []),

  async usual(project, from) {
    const modules = (await skim(project, 'go.work')).match(/(?<=^\s*(?:use\s+)?)\.[\w./-]*(?=\s*$)/gm) ?? ['.'];
    const all = modules.map((folder) => `${folder}/...`).join(' ');
    // With -v, each test is counted. A lone program would otherwise be written into the repo.
    return { from, commands: [`go test -v ${all}`, `go build -o /dev/null ${all}`], guesses: [`go vet ${all}`] };
  },

  read(command, reader) {
    const [program, verb = '', ...args] = command.words;
    // gofmt only lists files, and each CI has its own way to fail on that.
    const formats = !command.isExact && !reader.isInside && GOFMT.exec(command.words.join(' '))?.[1];
    if (formats) {
      const words = [`test -z "$(gofmt -l${formats.includes('s') ? ' -s' : ''} . | tee /dev/stderr)"`];
      return check(NAME, 'lint', { ...command, env: {}, words, isExact: true });
    }
    if (program !== 'go') return undefined;
    const folder = upFrom(command.folder).find((each) => hasAny(reader.at(each), 'go.mod', 'go.work'));
    if (folder === undefined) return unknown(command);
    const isRemote = args.some((word) => /^[\w-]+\.\w+\//.test(word) && (verb === 'get' || word.includes('@')));
    if (isRemote || (verb === 'get' && args.includes('-u')))
      return skip(command, 'cannot run', 'it installs what the repo does not declare');
    if (/^(get|mod|clean)$/.test(verb)) return NOTHING;
    const role = ROLES.get(verb);
    const isCrossed = 'GOOS' in command.env || 'GOARCH' in command.env;
    if (!role || isCrossed || args.some((word) => /^'?--?(bench|fuzz|exec|c)\b/.test(word))) return unknown(command);
    // It passes where there is no test.
    if (role === 'test' && !reader.at(folder).paths.some((path) => path.endsWith('_test.go'))) return NOTHING;
    const from = pathIn(folder, hasAny(reader.at(folder), 'go.mod') ? 'go.mod' : 'go.work');
    // A loop over the repo's modules.
    const others = command.folder.includes(UNKNOWN)
      ? reader.repo.paths.flatMap((path) => /^(.+)\/go\.mod$/.exec(path)?.[1] ?? [])
      : [];
    const folders = [folder, ...others.filter((each) => !/testdata|example|tools/.test(each)).slice(0, MAX_MODULES)];
    return check(
      NAME,
      role,
      command,
      folders.flatMap((each) => stepsIn(each, from, [DOWNLOAD])),
    );
  },
};
