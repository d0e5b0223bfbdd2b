// A seeded repo with the shape of a real one: ten files to a folder, sizes with a median of 3 KB and a mean of 7 KB,
// text that compresses like source code, and 200 commits.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { Readable } from 'node:stream';

const [COMMITS, FILES_IN_COMMIT] = [200, 5];

let seed = 1;
const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
const below = (limit: number) => Math.floor(random() * limit);
const common = <T>(items: T[]) => items[Math.floor(random() ** 3 * items.length)]!;
const WORDS = Array.from({ length: 2000 }, () => (below(2 ** 30) + 36 ** 3).toString(36).slice(0, 4 + below(4)));

function source() {
  const normal = Math.sqrt(-2 * Math.log(random())) * Math.cos(2 * Math.PI * random());
  const bytes = Math.min(3000 * Math.exp(1.3 * normal), 1e6);
  const names = Array.from({ length: 40 }, () => common(WORDS));
  let text = '';
  while (text.length < bytes) {
    text += `  const ${common(names)} = await ${common(names)}.${common(names)}(${common(WORDS)}, ${below(100)});\n`;
  }
  return text;
}

export const sourcePath = (n: number) => `src/p${Math.floor(n / 200)}/m${Math.floor(n / 10) % 20}/f${n}.ts`;

/** Writes `installed` files of 4 KB, as a package manager with a warm cache would. */
const INSTALL = `const fs = require('node:fs');
for (let n = 0; n < process.argv[2]; n++) {
  const folder = 'node_modules/p' + Math.floor(n / 40) + '/d' + (n % 5);
  fs.mkdirSync(folder, { recursive: true });
  fs.writeFileSync(folder + '/f' + n + '.js', String(n).padEnd(4000));
}\n`;

function* history(files: number, setup: string) {
  const file = (path: string, text: string) => `M 644 inline ${path}\ndata ${text.length}\n${text}\n`;
  const commit = (n: number) => `commit refs/heads/main\ncommitter B <b@localhost> ${1e9 + n} +0000\ndata 1\nm\n`;
  yield commit(0);
  yield file('Makefile', '.PHONY: lint test build\nlint test build:\n\t@echo $@ passed\n');
  yield file('.gitignore', 'node_modules\n');
  yield file('.zombie.yaml', `setup: "${setup}"\n`);
  yield file('install.cjs', INSTALL);
  const texts = Array.from({ length: files }, source);
  for (const [n, text] of texts.entries()) yield file(sourcePath(n), text);
  for (let n = 1; n < COMMITS; n++) {
    yield commit(n);
    for (const at of Array.from({ length: FILES_IN_COMMIT }, () => below(files))) {
      yield file(sourcePath(at), (texts[at] += `// ${n}\n`));
    }
  }
}

export async function generateRepo(
  repo: string,
  { files, installed, env }: { files: number; installed: number; env: NodeJS.ProcessEnv },
) {
  seed = 1;
  const setup = installed > 0 ? `node install.cjs ${installed}` : '';
  execFileSync('git', ['init', '-q', '-b', 'main', repo], { env });
  const importer = spawn('git', ['fast-import', '--quiet'], { cwd: repo, env, stdio: ['pipe', 'inherit', 'inherit'] });
  Readable.from(history(files, setup)).pipe(importer.stdin);
  await once(importer, 'close');
  execFileSync('sh', ['-ec', 'git repack -adfq; git reset -q --hard'], { cwd: repo, env });
  return { setup: setup || 'true' };
}
