import { resolve } from 'node:path';
import { runAside } from '../aside';
import type { Sandbox, SandboxConfig } from '../sandbox';
import { registryAt, type Registry, type RegistryKind } from './registry';

/** Each prints the registries that a tool uses under the machine's settings: its default only if those name none. */
const QUESTIONS: [RegistryKind, string][] = [
  ['npm', 'npm config get registry'],
  ['npm', 'COREPACK_ENABLE_NETWORK=0 yarn config get registry'],
  // Yarn's lockfiles name its default, also where set-up installs Yarn.
  [
    'npm',
    `grep -oh 'https://[a-z.]*/yarn/-/' "$(dirname "$(readlink -f "$(command -v corepack)")")"/lib/*.cjs | cut -d/ -f1-3`,
  ],
  [
    'python',
    `COLUMNS=999 python3 -m pip install --help | grep 'Base URL' || uv pip install --help | grep -m1 'package index ('`,
  ],
  ['cargo', `cargo install x 2>&1 | sed -n 's/config.json.*//p'`],
  ['go', `go env GOPROXY; echo "https://$(go env GOSUMDB | grep -v '^off$' | cut -d+ -f1)"`],
  ['maven', `mvn -B -o x:x:1:x | grep -m1 'Cannot access'`],
  ['ruby', 'gem sources'],
];
const SCRIPT = `${QUESTIONS.map(([kind, ask]) => `{ ${ask}; } 2>/dev/null | sed 's/^/${kind} /' &`).join('\n')}\nwait`;

/** A document of a registry, beneath its path, that shows where it keeps its files. */
export const FILE_HOSTS: Partial<Record<RegistryKind, { documents: string[]; link: RegExp }>> = {
  cargo: { documents: ['config.json', 'index/config.json'], link: /(?<="dl"\s*:\s*")[^"{]+/ },
  python: { documents: ['simple/pip/'], link: /https?:\/\/[^"\s]+?\/packages\// },
};

const answers = new WeakMap<Sandbox, Map<string | undefined, Promise<Registry[]>>>();

/** The tools' own registries. The runtime has no list of them: it asks the tools, offline, once for each image. */
export function toolRegistries(sandbox: Sandbox, { home, image }: SandboxConfig): Promise<Registry[]> {
  const backEnd = sandbox.backEnd ?? sandbox;
  const known = answers.get(backEnd) ?? new Map<string | undefined, Promise<Registry[]>>();
  const ask = async (): Promise<Registry[]> => {
    const done = await runAside(backEnd, `${resolve(home)}-tools-`, SCRIPT, { image }).catch(() => undefined);
    if (done?.exitCode !== 0) known.delete(image);
    return registriesIn(done?.stdout.toString() ?? '');
  };
  const answer = known.get(image) ?? ask();
  answers.set(backEnd, known.set(image, answer));
  return answer;
}

const registriesIn = (text: string): Registry[] =>
  text.split('\n').flatMap((line) => {
    const [kind] = QUESTIONS.find(([name]) => line.startsWith(`${name} `)) ?? [];
    return kind ? (line.match(/https?:\/\/[^\s,|)>`]+/g) ?? []).flatMap((url) => registryAt(kind, url)) : [];
  });
