import type { Inferred } from '@zombie/contracts';
import { parse } from 'yaml';
import { dig, hasAny, skimData, type RepoFiles } from '../repo-files';
import { shellWord } from '../shell-word';
import { pythonManagerOf } from '../toolchains/python-project';
import { RUNNERS } from '../toolchains/python-setup';

export const HOOKS_GATE = 'pre-commit';
const CONFIG = '.pre-commit-config.yaml';
const FOLDER = '"$HOME/.pre-commit"';

/**
 * Keeps the hooks that can be installed, in a configuration of their own: pre-commit would stop at the first repo that
 * it cannot fetch. It notes the others for the gate to tell.
 */
const INSTALL = `import json, os, subprocess, sys, yaml
config, kept, lost = yaml.safe_load(open("${CONFIG}")), [], []
config.pop("default_language_version", None)
def installs(repos):
    json.dump({**config, "repos": repos}, open(sys.prefix + "/config.yaml", "w"))
    return subprocess.call([sys.prefix + "/bin/pre-commit", "install-hooks", "-c", sys.prefix + "/config.yaml"]) == 0
for repo in config["repos"]:
    hooks = [h for h in repo["hooks"] if h["id"] != "no-commit-to-branch" and "docker" not in h.get("language", "") + h["id"]]
    if hooks and repo["repo"] != "meta" and installs([{**repo, "hooks": hooks}]): kept.append({**repo, "hooks": hooks})
    else: hooks = []
    lost += [h["id"] for h in repo["hooks"] if h not in hooks]
installs(kept)
open(sys.prefix + "/left-out", "w").write(", ".join(lost))`;

const SETUP =
  `{ { test -x ${FOLDER}/bin/pre-commit || { python3 -m venv ${FOLDER} && ${FOLDER}/bin/pip install -q pre-commit; }; } && ` +
  `${FOLDER}/bin/python -c ${shellWord(INSTALL)} || { mkdir -p ${FOLDER} && echo "all hooks" > ${FOLDER}/left-out; }; }`;

/** A gate finds the work as one commit on the base. On the base itself, no file is changed. */
const CHANGED = `git log -1 -z --format= --name-only --relative --diff-filter=d --grep='^Work under test$' 'HEAD^!'`;

export interface Hooks {
  from: string;
  setup: string[];
  command: string;
}

async function preCommit(repo: RepoFiles): Promise<Hooks | undefined> {
  const repos = hasAny(repo, CONFIG) ? dig(await skimData(repo, CONFIG, parse), 'repos') : undefined;
  if (!Array.isArray(repos) || repos.length === 0) return undefined;
  const via = RUNNERS[await pythonManagerOf(repo)].join(' ');
  const run = `${CHANGED} | xargs -0 -r ${via && `env ${via} `}${FOLDER}/bin/pre-commit run -c ${FOLDER}/config.yaml --files`;
  const command = [
    `if test -s ${FOLDER}/left-out; then echo "[left out] ${CONFIG}: $(cat ${FOLDER}/left-out) (set-up could not install that)" >&2; fi`,
    // A hook that mends a file fails, and passes the second time.
    `hooks() { ${run}; }`,
    `if test -f ${FOLDER}/config.yaml; then hooks || hooks; fi`,
  ].join('\n');
  return { from: CONFIG, setup: [SETUP], command };
}

/** The repo's committed hooks, as a gate on the files that the change touches. */
export async function inferHooks(repo: RepoFiles): Promise<{ hooks?: Hooks; leftOut: Inferred[] }> {
  const others = repo.paths.filter((path) => /^(\.husky\/pre-commit|\.?lefthook\.ya?ml)$/.test(path));
  const leftOut = others.map((from) => ({ what: 'its hooks', from, left_out: `only those of ${CONFIG} are run` }));
  return { hooks: await preCommit(repo), leftOut };
}
